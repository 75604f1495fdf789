/* A call is one POST to /call/NAME, with its arguments as a JSON object. */
#pragma once

#include "cli/web/state.h"

#define CALL_BYTES_MAX (8 << 20)

struct web_call {
	struct web_state *state;
	const json_t *arguments;
	int socket;                           /* of the page that waits for the reply */
	FILE *out;                            /* takes the reply */
	char content_type[CONTENT_TYPE_SIZE]; /* empty for JSON */
	struct client_error error;
	char *long_error;    /* if set, this message replaces the one in `error` */
	bool is_bad_request; /* the arguments are not what the dashboard would send */
	struct web_job *job; /* NULL unless the page asked for a job */
};

/* Whether a page has stopped the call, nobody waits for it any more, or the server is closing. */
bool call_is_cancelled(const struct web_call *call);

/* These three mark the call as a bad request when they fail, and return -EBADMSG. */
int call_refuse(struct web_call *call, const char *key, const char *expected);
int64_t call_count(struct web_call *call, const char *key, int64_t max);
int call_file(struct web_call *call, bool is_capture, const struct open_file **ret);

/* Takes the reference. */
int call_reply(struct web_call *call, json_t *reply);
