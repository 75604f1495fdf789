/*
 * Pairs the places of two runs. An edit shifts lines and a new build shifts offsets, so a place is
 * known by its function, its file and what it did there. Positions only choose among equals.
 */
#include "client/report/place-changes.h"

#include <math.h>
#include <string.h>

#include "client/fields.h"
#include "client/lookup.h"
#include "client/notes.h"
#include "client/recording/stack-text.h"
#include "client/report/places.h"
#include "common/model/causes.h"
#include "common/util/macros.h"
#include "common/util/text.h"

/* Running code is sampled on any line of its loop, so places this near are taken as one. */
#define LOOP_LINES 10
#define CODE_BYTES_PER_LINE 32.0

struct compared_place {
	json_t *row;
	json_int_t function, activity; /* equal texts have equal numbers */
	double line;
	bool is_running, is_paired;
};

struct compared_places {
	LIST_OF(struct compared_place) places;
	json_int_t unplaced, unlisted; /* counts of hitches */
	bool has_hitch_list;
};

static void compared_places_done(struct compared_places *run)
{
	free(run->places.at);
}

static json_int_t number_of(json_t *numbers, const char *text)
{
	if (!json_object_get(numbers, text))
		json_object_set_new(numbers, text,
				    json_integer((json_int_t)json_object_size(numbers)));
	return json_integer_value(json_object_get(numbers, text));
}

static double line_of(const char *place)
{
	const char *colon = strrchr(place, ':'), *plus = strrchr(place, '+');

	if (plus && text_after(plus, "+0x"))
		return (double)strtoull(plus + 1, NULL, 16) / CODE_BYTES_PER_LINE;
	return colon ? (double)strtoull(colon + 1, NULL, 10) : 0;
}

/* What a busy machine does not change: the same code has the cause cpu or cpu_wait by chance. */
static const char *activity_of(const json_t *row)
{
	enum cause cause = cause_from_name(api_text(row, "cause", NULL));

	if (cause != CAUSE_CPU && cause != CAUSE_CPU_WAIT && cause != CAUSE_DISK_IO &&
	    cause != CAUSE_SLEEP && cause != CAUSE_UNKNOWN)
		return cause_name(cause);
	return text_matches(api_text(row, "state", ""), "@(running|runnable)")
		       ? "running"
		       : api_text(row, "system_call", "");
}

static struct compared_place compared_place(json_t *row, json_t *numbers)
{
	const char *place = api_text(row, "place", ""), *activity = activity_of(row);
	char function[2 * sizeof(struct stack_text)];

	snprintf(function, sizeof(function), "%s\n%s", place,
		 api_text(row, "waited_for.place", api_text(row, "waited_for.name", "")));
	place_strip_position(function);
	return (struct compared_place){ row, number_of(numbers, function),
					number_of(numbers, activity), line_of(place),
					.is_running = strcmp(activity, "running") == 0 };
}

static int collect(const json_t *rows, json_t *numbers, struct compared_places *ret)
{
	ret->has_hitch_list = json_is_array(rows);
	ret->places.at = calloc(json_array_size(rows) + 1, sizeof(*ret->places.at));
	if (!ret->places.at || !numbers)
		return -ENOMEM;
	FOR_EACH_JSON(row, rows) {
		if (api_text(row, "place", NULL))
			ret->places.at[ret->places.count++] = compared_place(row, numbers);
		else if (json_is_true(api_lookup(row, "unlisted")))
			ret->unlisted = api_integer(row, "count");
		else
			ret->unplaced = api_integer(row, "count");
	}
	return 0;
}

/* The nearest place of the same function, among those that are paired or those that are not. */
static struct compared_place *nearest(const struct compared_places *run,
				      const struct compared_place *place, bool is_paired,
				      double lines_max, bool of_any_activity)
{
	struct compared_place *best = NULL;

	FOR_EACH_ELEMENT(other, run->places) {
		double lines = fabs(other->line - place->line);

		if (other->function == place->function && other->is_paired == is_paired &&
		    (of_any_activity || other->activity == place->activity) &&
		    (best ? lines < fabs(best->line - place->line) : lines <= lines_max))
			best = other;
	}
	return best;
}

static void pair(struct compared_places *a, struct compared_places *b, double lines_max,
		 bool of_any_activity)
{
	FOR_EACH_ELEMENT(place, a->places) {
		struct compared_place *other =
			place->is_paired ? NULL
					 : nearest(b, place, false, lines_max, of_any_activity);

		if (other)
			place->is_paired = other->is_paired = true;
	}
}

/* Null, with a note, if the other run could have had any of them unseen. */
static json_t *unpaired(const struct compared_places *run, const struct compared_places *other,
			const char *other_name, const char *word, json_t *notes)
{
	json_t *rows;

	if (!other->has_hitch_list || (other->places.count == 0 && other->unplaced > 0)) {
		if (run->places.count > 0)
			notes_add(notes, "%s has no stacks, so no place is called %s", other_name,
				  word);
		return json_null();
	}
	if (other->unlisted > 0) {
		notes_add(notes, "%s has more than %d places, so none is called %s", other_name,
			  PLACES_MAX, word);
		return json_null();
	}
	rows = json_array();
	FOR_EACH_ELEMENT(place, run->places)
		if (!place->is_paired &&
		    !(place->is_running && nearest(run, place, true, LOOP_LINES, false)))
			json_array_append(rows, place->row);
	if (other->unplaced > 0 && json_array_size(rows) > 0)
		notes_add(notes,
			  "%lld of %s's hitches had no stack, and may have been at a place that is "
			  "called %s",
			  other->unplaced, other_name, word);
	return rows;
}

json_t *place_changes(const json_t *a, const json_t *b)
{
	_cleanup_(compared_places_done) struct compared_places before = { 0 }, after = { 0 };
	json_auto_t *numbers = json_object(), *notes = json_array();
	json_t *added;

	if (collect(a, numbers, &before) < 0 || collect(b, numbers, &after) < 0)
		return NULL;
	pair(&before, &after, 0, false);
	pair(&before, &after, INFINITY, false);
	/* A read that waited for the disk in one run can have copied from the cache in the other.
	 */
	pair(&before, &after, 0, true);
	added = unpaired(&after, &before, "A", "new", notes);
	return json_pack("{so so sO}", "new", added, "gone",
			 unpaired(&before, &after, "B", "gone", notes), "notes", notes);
}
