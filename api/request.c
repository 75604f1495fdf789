/* Checks and parses a request's query parameters. */
#include "api/request.h"

#include <inttypes.h>
#include <microhttpd.h>
#include <string.h>

#include "common/util/parse.h"
#include "common/util/text.h"

static size_t find_argument(const struct request *request, const char *name)
{
	size_t i = 0;

	while (i < request->argument_count && strcmp(request->arguments[i].name, name) != 0)
		i++;
	return i;
}

static struct reply unknown_parameter(const char *name, const char *const *names)
{
	char list[160] = "";

	for (; *names; names++)
		text_append(list, sizeof(list), ", ", *names);
	return reply_error(MHD_HTTP_BAD_REQUEST,
			   "the parameter '%.40s' is unknown to this route, which takes %s", name,
			   *list ? list : "none");
}

bool request_takes_only(const struct request *request, const char *const *names,
			struct reply *error)
{
	for (size_t i = 0; i < request->argument_count; i++) {
		const char *name = request->arguments[i].name, *const *known = names;

		while (*known && strcmp(*known, name) != 0)
			known++;
		if (*known && find_argument(request, name) == i)
			continue;
		*error = *known ? reply_error(MHD_HTTP_BAD_REQUEST,
					      "the parameter '%s' is given twice", name)
				: unknown_parameter(name, names);
		return false;
	}
	return true;
}

const char *request_text(const struct request *request, const char *name)
{
	size_t i = find_argument(request, name);

	if (i == request->argument_count)
		return NULL;
	return request->arguments[i].value ? request->arguments[i].value : "";
}

bool request_parse_number(const char *name, const char *text, uint64_t min, uint64_t max,
			  uint64_t *ret, struct reply *error)
{
	if (!text || parse_uint(text, min, max, ret) == 0)
		return true;
	*error = reply_error(MHD_HTTP_BAD_REQUEST,
			     "%s must be a whole number from %" PRIu64 " to %" PRIu64
			     ", not '%.40s'",
			     name, min, max, text);
	return false;
}

bool request_number(const struct request *request, const char *name, uint64_t min, uint64_t max,
		    uint64_t *ret, struct reply *error)
{
	return request_parse_number(name, request_text(request, name), min, max, ret, error);
}

bool request_parse_query(const struct request *request, const char *const *names,
			 struct query *query, struct reply *error)
{
	return request_takes_only(request, names, error) &&
	       request_number(request, "pid", 1, INT32_MAX, &query->pid, error) &&
	       request_number(request, "cursor", 0, INT64_MAX, &query->cursor, error) &&
	       request_number(request, "limit", 1, PAGE_ITEMS_MAX, &query->limit, error) &&
	       request_number(request, "since_monotonic_us", 0, INT64_MAX, &query->since_us,
			      error) &&
	       request_number(request, "all", 0, 1, &query->all, error) &&
	       request_number(request, "counters", 0, 1, &query->counters, error) &&
	       request_number(request, "rows", 0, 1, &query->rows, error) &&
	       request_number(request, "settled", 0, 1, &query->settled, error);
}
