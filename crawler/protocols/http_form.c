/*
 * http_form.c
 *		Reads and fills in sign-in forms. libxml2 parses, as a stream of events.
 */
#include "http_form.h"

#include <libxml/HTMLparser.h>
#include <string.h>
#include <strings.h>

#include "percent.h"

/* A page that is there to sign in has its form before this. */
#define MAX_PAGE_BYTES ((size_t) 2 * 1024 * 1024)

typedef struct Form
{
	Bytes action;
	Bytes fields;	/* "name" and "value" in turn */
	size_t user_at; /* the length of "fields" after the last text field before the password */
	size_t password_at;
	int passwords;
	bool has_button;
	bool is_found; /* it has ended, and signs in */
} Form;

static Slice
attribute(const xmlChar **attributes, const char *name)
{
	for (; attributes != NULL && attributes[0] != NULL; attributes += 2)
		if (strcmp((const char *) attributes[0], name) == 0)
			return slice_of(attributes[1] != NULL ? (const char *) attributes[1] : "");
	return (Slice){0};
}

static void
end_form(Form *form)
{
	form->is_found = form->passwords == 1;
	if (form->is_found)
		return;
	form->action.length = form->fields.length = form->user_at = form->password_at = 0;
	form->passwords = 0;
	form->has_button = false;
}

static void
add_control(Form *form, const xmlChar **attributes, bool is_button)
{
	Slice type = attribute(attributes, "type");
	Slice name = attribute(attributes, "name");
	Slice value = attribute(attributes, "value");
	bool is_password = slice_among(type, NAMES("password"));
	bool is_choice = slice_among(type, NAMES("checkbox", "radio"));
	bool submits = slice_among(type, NAMES("submit")) || (is_button && type.length == 0);
	bool is_sent = name.length > 0 && attribute(attributes, "disabled").data == NULL &&
				   !slice_among(type, NAMES("button", "reset", "file", "image")) &&
				   !(is_choice && attribute(attributes, "checked").data == NULL) &&
				   !(submits && form->has_button);

	form->has_button |= submits;
	form->passwords += is_password;
	if (!is_sent)
		return;
	field_put(&form->fields, "name", name);
	field_put(&form->fields, "value", value.data ? value : slice_of(is_choice ? "on" : ""));
	if (is_password)
		form->password_at = form->fields.length;
	else if (form->passwords == 0 && !submits &&
			 (type.length == 0 || slice_among(type, NAMES("text", "email"))))
		form->user_at = form->fields.length;
}

static void
on_start(void *context, const xmlChar *tag, const xmlChar **attributes)
{
	Form *form = ((htmlParserCtxtPtr) context)->_private;
	Slice name = slice_of((const char *) tag);

	if (slice_is(name, "form"))
		end_form(form);
	if (form->is_found)
		return;
	if (slice_is(name, "form"))
		bytes_add(&form->action, attribute(attributes, "action"));
	else if (slice_is(name, "input") || slice_is(name, "button"))
		add_control(form, attributes, slice_is(name, "button"));
}

static void
on_end(void *context, const xmlChar *tag)
{
	if (strcmp((const char *) tag, "form") == 0)
		end_form(((htmlParserCtxtPtr) context)->_private);
}

static void
read_form(Slice html, Form *form)
{
	htmlParserCtxtPtr parser = htmlNewParserCtxt();

	if (parser == NULL)
		pipe_out_of_memory();
	*parser->sax = (xmlSAXHandler){.startElement = on_start, .endElement = on_end};
	parser->_private = form;
	if (html.length > 0)
		htmlCtxtReadMemory(parser, html.data,
						   (int) (html.length < MAX_PAGE_BYTES ? html.length : MAX_PAGE_BYTES),
						   NULL, "UTF-8",
						   HTML_PARSE_RECOVER | HTML_PARSE_NOERROR | HTML_PARSE_NOWARNING |
							   HTML_PARSE_NONET | HTML_PARSE_IGNORE_ENC);
	htmlFreeParserCtxt(parser);
	end_form(form);
}

/* Is some attribute's value "password"? Equals signs are far rarer than any letter. */
static bool
names_password(Slice html)
{
	const char *end = html.data + html.length;

	for (const char *c = html.data; (c = memchr(c, '=', end - c)) != NULL;)
	{
		for (c++; c < end && ((unsigned char) *c <= ' ' || *c == '"' || *c == '\'');)
			c++;
		if (end - c >= 8 && (*c | 0x20) == 'p' && strncasecmp(c, "password", 8) == 0)
			return true;
	}
	return false;
}

bool
form_fill(Slice html, Slice username, Slice password, Bytes *action, Bytes *body)
{
	Form form = {0};
	Slice name;
	Slice value;

	read_form(html, &form);
	bytes_free(action);
	*action = form.action;
	body->length = 0;
	for (Slice rest = bytes_slice(&form.fields);
		 field_next(&rest, "name", &name) && field_next(&rest, "value", &value);)
	{
		size_t at = form.fields.length - rest.length;

		if (body->length > 0)
			bytes_add_char(body, '&');
		percent_encode_all(body, name);
		bytes_add_char(body, '=');
		percent_encode_all(body, at == form.password_at ? password
								 : at == form.user_at	? username
														: value);
	}
	bytes_free(&form.fields);
	return form.is_found;
}

bool
form_is_in(Slice html)
{
	Form form = {0};

	if (html.length > 0 && names_password(html))
		read_form(html, &form);
	bytes_free(&form.action);
	bytes_free(&form.fields);
	return form.is_found;
}
