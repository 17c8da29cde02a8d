/*
 * http_form.h
 *		Finds the sign-in form in a page: the first that has exactly one password field.
 */
#ifndef FORAGE_HTTP_FORM_H
#define FORAGE_HTTP_FORM_H

#include "pipe.h"

/* Quick for a page that has none. Any input will do. */
extern bool form_is_in(Slice html);

/* Replaces "action" with the form's, as written, and "body" with what a browser would post. */
extern bool form_fill(Slice html, Slice username, Slice password, Bytes *action, Bytes *body);

#endif
