/* Sums up hitches by place, and ranks the places by the time that they lost. */
#include "client/report/places.h"

#include <string.h>

#include "client/lookup.h"
#include "client/recording/stack-text.h"
#include "common/util/json-number.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define NO_STACK_REASONS_MAX 32

void place_tally_done(struct place_tally *tally)
{
	for (size_t i = 0; i < tally->count; i++)
		json_decref(tally->places[i].longest);
	free(tally->places);
	json_decref(tally->indexes);
	json_decref(tally->excuses);
}

void place_strip_position(char *place)
{
	char *to = place;

	for (const char *from = place; *from;) {
		size_t digits = *from == ':' ? strspn(from + 1, DIGITS) : 0;

		if (digits > 0 && from[1 + digits] == ')')
			from += 1 + digits;
		else if (text_after(from, "+0x"))
			from += 3 + strspn(from + 3, DIGITS "abcdef");
		else
			*to++ = *from++;
	}
	*to = '\0';
}

static json_t *fitted(const char *text)
{
	return value_text(stack_text_fit(text, STACK_NAME_MAX).text);
}

static json_t *value_id(int64_t id)
{
	return id < 0 ? json_null() : json_integer(id);
}

/* It has the keys of a stack without its frames, so it decodes as one. */
static json_t *describe(const struct run_hitch *hitch, const struct run_stack *stack)
{
	const struct run_awaited_thread *thread = &stack->waited_for;
	json_t *awaited = json_null();

	/* clang-format off */
	if (run_stack_awaits_thread(stack))
		awaited = json_pack("{so so so}",
			"tid", value_id(thread->tid),
			"name", fitted(thread->name),
			"place", value_text(stack_place_text(thread->place, &thread->stack).text));
	return json_pack("{so so so so so so so so so}",
		"place", value_text(stack_place_text(stack->place, &stack->stack).text),
		"frame", value_id(hitch->frame),
		"cause", fitted(hitch->cause),
		"stack_ms", value_number(stack->stack_ms),
		"state", fitted(stack->state),
		"system_call", fitted(stack->system_call),
		"path", fitted(stack->path),
		"descriptor", fitted(stack->descriptor),
		"waited_for", awaited);
	/* clang-format on */
}

void place_sum_add(struct place_sum *sum, const struct place_sum *more)
{
	sum->count += more->count;
	sum->lost_ms += more->lost_ms;
	sum->longest_ms = fmax(sum->longest_ms, more->longest_ms);
}

static int add_place(struct place_tally *tally, const struct place_sum *more)
{
	struct stack_text function =
		stack_text_fit(api_text(more->longest, "waited_for.place", ""), STACK_NAME_MAX);
	char key[2 * sizeof(function)];
	struct place_sum *sum;
	const json_t *index;

	/* The other thread is caught on any of its lines, and a pool's threads run the same code.
	 */
	place_strip_position(function.text);
	snprintf(key, sizeof(key), "%s\n%s", api_text(more->longest, "place", ""),
		 *function.text ? function.text : api_text(more->longest, "waited_for.name", ""));
	index = json_object_get(tally->indexes, key);
	if (index) {
		sum = &tally->places[json_integer_value(index)];
	} else if (tally->count == PLACES_MAX) {
		place_sum_add(&tally->unlisted, more);
		return 0;
	} else {
		if ((!tally->indexes && !(tally->indexes = json_object())) ||
		    ARRAY_GROW(tally->places, tally->capacity, tally->count + 1) < 0 ||
		    json_object_set_new(tally->indexes, key,
					json_integer((json_int_t)tally->count)) < 0)
			return -ENOMEM;
		sum = &tally->places[tally->count++];
		*sum = (struct place_sum){ 0 };
	}
	if (!sum->longest || more->longest_ms > sum->longest_ms) {
		json_decref(sum->longest);
		sum->longest = json_incref(more->longest);
	}
	place_sum_add(sum, more);
	return 0;
}

static int add_excuse(struct place_tally *tally, const char *reason, const char *message,
		      json_int_t count)
{
	json_t *known = json_object_get(tally->excuses, reason);

	if (known)
		return json_object_set_new(known, "count",
					   json_integer(api_integer(known, "count") + count)) < 0
			       ? -ENOMEM
			       : 0;
	if (json_object_size(tally->excuses) == NO_STACK_REASONS_MAX)
		return 0;
	if (!tally->excuses)
		tally->excuses = json_object();
	return json_object_set_new(tally->excuses, reason,
				   json_pack("{ss ss sI}", "reason", reason, "message", message,
					     "count", count)) < 0
		       ? -ENOMEM
		       : 0;
}

int place_tally_add(struct place_tally *tally, const struct run_hitch *hitch)
{
	_cleanup_(run_stacks_done) struct run_stacks stacks = { 0 };
	struct place_sum one = { 1, run_hitch_lost_ms(hitch), hitch->frame_time_ms, NULL };
	json_auto_t *description = NULL;
	const char *excuse;

	if (run_stacks_decode(hitch->json, &stacks) < 0)
		return -ENOMEM;
	if (run_stack_has_place(&stacks.main)) {
		one.longest = description = describe(hitch, &stacks.main);
		return description ? add_place(tally, &one) : -ENOMEM;
	}
	place_sum_add(&tally->unplaced, &one);
	excuse = run_stacks_excuse(&stacks);
	return excuse ? add_excuse(tally,
				   stack_text_fit(stacks.no_stack.reason, SENTENCE_NAME_MAX).text,
				   stack_text_fit(excuse, SENTENCE_NAME_MAX).text, 1)
		      : 0;
}

int place_tally_merge(struct place_tally *sum, const struct place_tally *more)
{
	place_sum_add(&sum->unplaced, &more->unplaced);
	place_sum_add(&sum->unlisted, &more->unlisted);
	for (size_t i = 0; i < more->count; i++)
		if (add_place(sum, &more->places[i]) < 0)
			return -ENOMEM;
	FOR_EACH_JSON_MEMBER(reason, excuse, more->excuses)
		if (add_excuse(sum, reason, api_text(excuse, "message", ""),
			       api_integer(excuse, "count")) < 0)
			return -ENOMEM;
	return 0;
}

static json_t *commonest_excuse(const struct place_tally *tally)
{
	json_t *commonest = NULL;

	FOR_EACH_JSON_MEMBER(reason, excuse, tally->excuses)
		if (api_integer(excuse, "count") > api_integer(commonest, "count"))
			commonest = excuse;
	return commonest;
}

static int add_row(json_t *rows, const struct place_tally *tally, const struct place_sum *sum)
{
	json_auto_t *row = NULL;

	if (sum->count == 0)
		return 0;
	/* clang-format off */
	row = json_pack("{sn sI so so sn sn sn sn sn sn sn sn sO? sb}",
		"place",
		"count", (json_int_t)sum->count,
		"lost_ms", value_number(sum->lost_ms),
		"longest_ms", value_number(sum->longest_ms),
		"frame", "cause", "stack_ms", "state", "system_call", "path", "descriptor",
		"waited_for",
		"no_stack", sum == &tally->unplaced ? commonest_excuse(tally) : NULL,
		"unlisted", sum == &tally->unlisted);
	/* clang-format on */
	if (sum->longest && json_object_update(row, sum->longest) < 0)
		return -ENOMEM;
	return json_array_append(rows, row) < 0 ? -ENOMEM : 0;
}

static int most_lost_first(const json_t *a, const json_t *b, const void *userdata)
{
	double first = api_number(a, "lost_ms"), second = api_number(b, "lost_ms");

	return (first < second) - (first > second);
}

json_t *place_tally_rows(const struct place_tally *tally)
{
	json_auto_t *rows = json_array();

	for (size_t i = 0; i < tally->count; i++)
		if (add_row(rows, tally, &tally->places[i]) < 0)
			return NULL;
	if (add_row(rows, tally, &tally->unlisted) < 0 ||
	    add_row(rows, tally, &tally->unplaced) < 0 || api_sort(rows, most_lost_first, NULL) < 0)
		return NULL;
	return take_ptr(rows);
}

static const char *hitch_word(json_int_t count)
{
	return count == 1 ? "hitch" : "hitches";
}

static json_t *line_of(const json_t *row)
{
	_cleanup_(run_stack_done) struct run_stack longest = { 0 };
	json_int_t count = api_integer(row, "count");

	run_stack_decode(row, &longest);
	return json_sprintf("%lld %s lost %s%s %s", count, hitch_word(count),
			    stack_text_ms(api_number(row, "lost_ms")).text,
			    count == 1 ? ":" : "; the longest", stack_sentence(&longest).text);
}

json_t *place_tally_lines(const struct place_tally *tally, size_t count)
{
	json_auto_t *rows = place_tally_rows(tally);
	const json_t *excuse = commonest_excuse(tally);
	json_int_t others = 0, excused = api_integer(excuse, "count");
	json_t *lines = json_array();
	double others_ms = 0;

	FOR_EACH_JSON(row, rows) {
		bool has_place = api_text(row, "place", NULL);

		if (has_place && json_array_size(lines) < count) {
			json_array_append_new(lines, line_of(row));
		} else if (has_place || json_is_true(api_lookup(row, "unlisted"))) {
			others += api_integer(row, "count");
			others_ms += api_number(row, "lost_ms");
		}
	}
	if (others > 0)
		json_array_append_new(lines, json_sprintf("%lld %s lost %s elsewhere", others,
							  hitch_word(others),
							  stack_text_ms(others_ms).text));
	if (excuse)
		json_array_append_new(lines, json_sprintf("%lld %s with no stack: %s", excused,
							  hitch_word(excused),
							  api_text(excuse, "message", "")));
	return lines;
}
