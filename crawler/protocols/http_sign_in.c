/*
 * http_sign_in.c
 *		Signs a session in by a form: gets the page, posts the form, and looks at where that ends.
 *
 * Every step stays in the session's origin. A form that comes back locks the session, since trying
 * a wrong password again could lock the account.
 */
#include <stdlib.h>

#include "http_form.h"
#include "http_session.h"
#include "web_url.h"

#define MAX_STEPS 12
#define MAX_PAGE_BYTES ((size_t) 2 * 1024 * 1024)

typedef struct SignIn
{
	Session *session;
	Pace pace;
	Bytes url;	  /* of this step */
	Bytes header; /* of the post */
	Bytes body;
	int steps;
	bool has_posted;
} SignIn;

static void step_done(Transfer *transfer);

static void
finish(SignIn *sign_in, const Transfer *failure)
{
	Session *session = sign_in->session;

	bytes_free(&sign_in->url);
	bytes_free(&sign_in->header);
	bytes_free(&sign_in->body);
	free(sign_in);
	session_signed_in(session, failure);
}

static void
give_up(SignIn *sign_in, const char *cause)
{
	session_lock(sign_in->session, "could not sign in: %s", cause);
	finish(sign_in, &(Transfer){0});
}

static void
take_step(SignIn *sign_in, Slice base, Slice reference, bool posts)
{
	Bytes url = {0};
	bool is_ours = url_resolve_verbatim(base, reference, &url) &&
				   slice_is(url_origin(bytes_slice(&url)), sign_in->session->origin.data);

	bytes_free(&sign_in->url);
	sign_in->url = url;
	if (!is_ours)
		give_up(sign_in, "the form, or the way to it or from it, is in another origin");
	else if (++sign_in->steps > MAX_STEPS)
		give_up(sign_in, "it redirects without end");
	else
		transfer_start(&(Transfer){.session = sign_in->session,
								   .url = bytes_string(&sign_in->url),
								   .header = posts ? bytes_string(&sign_in->header) : NULL,
								   .post = posts ? bytes_string(&sign_in->body) : NULL,
								   .max_bytes = MAX_PAGE_BYTES,
								   .pace = sign_in->pace,
								   .is_urgent = true,
								   .signs_in = true,
								   .owner = sign_in,
								   .done = step_done});
}

static void
post_form(SignIn *sign_in, const Transfer *page)
{
	Slice credential = sign_in->session->credential;
	Bytes action = {0};

	/* Guards against forged requests look at these. */
	bytes_printf(&sign_in->header, "Referer: %s\nOrigin: %s", page->url,
				 sign_in->session->origin.data);
	sign_in->has_posted = form_fill(bytes_slice(&page->body), field_get(credential, "username"),
									field_get(credential, "secret"), &action, &sign_in->body);
	if (sign_in->has_posted)
		take_step(sign_in, slice_of(page->url), bytes_slice(&action), true);
	else
		give_up(sign_in, "the page at form_url has no form with one password field");
	bytes_free(&action);
}

static void
step_done(Transfer *transfer)
{
	SignIn *sign_in = transfer->owner;
	bool posted = transfer->post != NULL;

	if (transfer->ending != ENDED_ANSWERED || transfer->retry)
		finish(sign_in, transfer);
	else if (transfer_is_redirect(transfer))
		take_step(sign_in, slice_of(transfer->url), transfer_header(transfer, "Location", 0),
				  posted && transfer->status >= 307);
	else if (!sign_in->has_posted)
		post_form(sign_in, transfer);
	else if (form_is_in(bytes_slice(&transfer->body)))
		give_up(sign_in, "the form came back, so the username or the password is wrong");
	else if (posted && transfer->status >= 400)
		give_up(sign_in, transfer->error);
	else
		finish(sign_in, NULL);
}

/* With its old cookies, a site might take the session for signed in and show no form. */
static void
forget_cookies(Session *session)
{
	CURL *handle = curl_easy_init();

	if (handle == NULL)
		pipe_out_of_memory();
	auth_prepare_handle(session, handle);
	curl_easy_setopt(handle, CURLOPT_COOKIELIST, "ALL");
	curl_easy_cleanup(handle);
}

void
sign_in_begin(Session *session)
{
	SignIn *sign_in = pipe_allocate(sizeof(SignIn));

	sign_in->session = session;
	sign_in->pace = session->held.first->pace;
	forget_cookies(session);
	take_step(sign_in, session->origin, field_get(session->credential, "form_url"), false);
}
