#include "client/history.h"

#include <inttypes.h>
#include <string.h>

#include "common/text.h"

/* The daemon's limit for a path and its query. */
#define PATH_BYTES_MAX 512

struct path {
	char text[2 * PATH_BYTES_MAX];
};

static struct path path_for(const struct history_question *question, const char *group_by,
			    unsigned int limit)
{
	char until[48] = "";
	struct path path;

	if (question->until_ms)
		snprintf(until, sizeof(until), "&until_unix_ms=%" PRId64, question->until_ms);
	snprintf(path.text, sizeof(path.text),
		 "/v1/history?since_unix_ms=%" PRId64 "%s&group_by=%s&limit=%u", question->since_ms,
		 until, group_by, limit);
	return path;
}

/* Its items are numbers, or text that needs no escapes. */
static void add_list(struct path *path, const char *start, const json_t *list)
{
	for (size_t i = 0; i < json_array_size(list); i++) {
		const json_t *item = json_array_get(list, i);
		char number[32];

		snprintf(number, sizeof(number), "%.0f", json_number_value(item));
		text_append(path->text, sizeof(path->text), i == 0 ? start : ",",
			    json_is_string(item) ? json_string_value(item) : number);
	}
}

/* The GPUs that are there now keep their places, ahead of those that only the history has. */
static json_t *all_gpus(const json_t *snapshot, const json_t *overview)
{
	json_t *gpus = json_array(), *gpu;
	json_auto_t *ids = json_object();
	size_t i;

	json_array_extend(gpus, json_object_get(snapshot, "gpus"));
	json_array_foreach(gpus, i, gpu)
		json_object_set_new(ids, api_text(gpu, "id", ""), json_true());
	json_array_foreach(json_object_get(overview, "gpus"), i, gpu)
		if (!json_object_get(ids, api_text(gpu, "id", "")))
			json_array_append(gpus, gpu);
	return json_pack("{so}", "gpus", gpus);
}

static int add_gpus(struct path *path, const struct selection *selection, const json_t *snapshot,
		    const json_t *overview, struct client_error *error)
{
	json_auto_t *known = all_gpus(snapshot, overview), *ids = json_array();
	int r = selection_check(selection, known, error);
	const json_t *gpu;
	size_t i;

	if (r < 0 || !selection->gpus)
		return r;
	selection_apply(selection, known);
	json_array_foreach(json_object_get(known, "gpus"), i, gpu) {
		const char *id = api_text(gpu, "id", "");

		if (!text_matches(id, "+([[:alnum:]:._@-])"))
			return client_fail(error, -EINVAL, "cannot ask for the GPU '%s' alone", id);
		json_array_append_new(ids, json_string(id));
	}
	add_list(path, "&gpu=", ids);
	return 0;
}

/* Another machine's users are known by name only to its history. */
static int add_users(struct path *path, const json_t *users, const json_t *overview,
		     struct client_error *error)
{
	json_auto_t *uids = json_array();
	json_t *user, *row;
	size_t i, k;

	json_array_foreach(users, i, user) {
		json_t *uid = json_is_integer(user) ? user : NULL;

		json_array_foreach(json_object_get(overview, "usage"), k, row)
			if (json_equal(json_object_get(row, "user"), user))
				uid = json_object_get(row, "uid");
		if (!json_is_integer(uid))
			return client_fail(error, -ENOENT,
					   "the history of that time has no user '%s'",
					   json_string_value(user));
		json_array_append(uids, uid);
	}
	add_list(path, "&uid=", uids);
	return 0;
}

int history_get(const struct api_endpoint *endpoint, const json_t *snapshot,
		const struct history_question *question, json_t **ret, struct client_error *error)
{
	const struct selection *selection = question->selection;
	const char *state = api_text(snapshot, "sources.history.state", NULL);
	struct path path = path_for(question, question->group_by, question->limit);
	json_auto_t *overview = NULL;
	int r = 0;

	if (!state)
		return client_fail(error, -ENOTSUP,
				   "the daemon keeps no history, since it is too old: upgrade it");
	if (strcmp(state, "off") == 0)
		return client_fail(
			error, -ENOTSUP, "the daemon keeps no history, since %s",
			api_text(snapshot, "sources.history.reason", "it is turned off"));
	if (selection->gpus || (selection->users && endpoint->url))
		r = api_get(endpoint, path_for(question, "user", HISTORY_LIMIT_MAX).text, &overview,
			    error);
	if (r >= 0)
		r = add_gpus(&path, selection, snapshot, overview, error);
	if (r >= 0)
		r = add_users(&path, selection->users, overview, error);
	add_list(&path, "&pid=", selection->pids);
	if (r >= 0 && strlen(path.text) > PATH_BYTES_MAX)
		r = client_fail(error, -E2BIG, "the lists are too long for one request of %d bytes",
				PATH_BYTES_MAX);
	return r < 0 ? r : api_get(endpoint, path.text, ret, error);
}
