/* A parsed request, and the functions that read its query parameters. */
#pragma once

#include "api/reply.h"
#include "common/model/access.h"

/* This is more than any route accepts, so a request that reaches it is refused anyway. */
#define ARGUMENTS_MAX 16
#define PAGE_ITEMS_DEFAULT 1000
#define PAGE_ITEMS_MAX 5000

struct argument {
	const char *name;
	const char *value; /* NULL without an equals sign */
};

struct request {
	const char *path;
	struct argument arguments[ARGUMENTS_MAX];
	size_t argument_count;
	struct viewer viewer;
};

/* What a route is asked for. A parameter that the route does not take keeps its default. */
struct query {
	const struct store *store;
	struct viewer viewer;
	const char *name;              /* the part of the path that varies */
	const struct process *process; /* the one that the path names, or NULL */
	uint64_t pid;                  /* 0: all processes */
	uint64_t cursor;               /* from the page before; 0: from the oldest item */
	uint64_t limit;
	uint64_t since_us;                     /* items that ended before this are left out */
	uint64_t all, counters, rows, settled; /* 0 or 1 */
	bool waits_for_stacks; /* a page ends before a hitch whose stacks are still to come */
};

/* Receives a reply that was not ready at once. */
typedef void reply_fn(void *userdata, struct reply reply);

/* Each of these returns false, with a 400 in *error, for what it cannot accept. */

/* The names end with NULL. Any other is refused: a misspelt filter must not return everything. */
bool request_takes_only(const struct request *request, const char *const *names,
			struct reply *error);

/* Checks the names likewise, and sets the fields for the parameters that are there. */
bool request_parse_query(const struct request *request, const char *const *names,
			 struct query *query, struct reply *error);

/* Leaves *ret alone if the parameter is not there. */
bool request_number(const struct request *request, const char *name, uint64_t min, uint64_t max,
		    uint64_t *ret, struct reply *error);

/* The same for text from elsewhere in the request. */
bool request_parse_number(const char *name, const char *text, uint64_t min, uint64_t max,
			  uint64_t *ret, struct reply *error);

/* NULL if the parameter is not there. */
const char *request_text(const struct request *request, const char *name);
