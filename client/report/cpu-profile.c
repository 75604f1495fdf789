/* Gives each sample's time to the innermost function of the program's own, and to its callers. */
#include "client/report/cpu-profile.h"

#include <string.h>

#include "client/lookup.h"
#include "client/recording/run-file.h"
#include "client/recording/stack-text.h"
#include "common/model/stack-report.h"
#include "common/util/json-number.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define OTHER_FUNCTIONS "[other functions]"

void cpu_tally_done(struct cpu_tally *tally)
{
	json_decref(tally->threads);
	folded_stacks_done(&tally->folded);
}

static json_t *member_of(json_t *object, const char *key)
{
	if (!json_object_get(object, key))
		json_object_set_new(object, key, json_object());
	return json_object_get(object, key);
}

static double sum_at(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

static void add_to(json_t *object, const char *key, double ms)
{
	json_object_set_new(object, key, json_real(sum_at(object, key) + ms));
}

/* "update (game.cpp:30)" becomes "update (game.cpp)". */
static struct stack_text without_line(struct stack_text place)
{
	char *colon = strrchr(place.text, ':');

	if (colon && text_matches(colon, ":+([0-9]))"))
		memcpy(colon, ")", sizeof(")"));
	return place;
}

static json_t *row_of(json_t *thread, const char *name)
{
	json_t *rows = member_of(thread, "functions");

	return member_of(rows,
			 json_object_size(rows) < PROFILE_ROWS_MAX || json_object_get(rows, name)
				 ? name
				 : OTHER_FUNCTIONS);
}

/* A function that is in the stack several times counts once. */
static void add_total(json_t *thread, json_t *counted, const char *name, double ms)
{
	if (!json_object_get(counted, name))
		add_to(row_of(thread, name), "total_ms", ms);
	json_object_set_new(counted, name, json_true());
}

static void add_sample(json_t *thread, const struct run_stack *stack)
{
	const char *kind = strcmp(stack->state, "running") == 0 ? "running_ms" : "waiting_ms";
	struct stack_text place = stack_place_text(stack->place, &stack->stack);
	struct stack_text name = without_line(place);
	json_auto_t *counted = json_object();
	json_t *row = row_of(thread, name.text);

	add_to(thread, kind, stack->stack_ms);
	add_to(row, kind, stack->stack_ms);
	add_to(member_of(row, "lines"), place.text, stack->stack_ms);
	add_total(thread, counted, name.text, stack->stack_ms);
	FOR_EACH_ELEMENT(frame, stack->stack)
		if (*frame->function && strcmp(frame->origin, "system") != 0)
			add_total(thread, counted, without_line(stack_frame_text(frame)).text,
				  stack->stack_ms);
}

int cpu_tally_add(struct cpu_tally *tally, const struct stack_report *report)
{
	_cleanup_(run_stack_done) struct run_stack stack = { 0 };
	const struct reported_stack *sample = report->stacks;
	json_auto_t *json = NULL;
	json_t *thread;

	if (report->no_stack != HAS_STACK) {
		tally->unsampled_ms += report->sampled_us / 1000.0;
		tally->excuse = report->no_stack == NO_STACK_DROPPED
					? tally->excuse
					: no_stack_message(report->no_stack);
		return 0;
	}
	if (!tally->threads)
		tally->threads = json_object();
	json = reported_stack_json(report, sample);
	thread = member_of(tally->threads, number_key(sample->thread.tid).text);
	if (!thread || run_stack_decode(json, &stack) < 0)
		return -ENOMEM;
	json_object_set_new(thread, "name",
			    json_string(stack_report_text(report, sample->thread.name)));
	add_sample(thread, &stack);
	return folded_stacks_add(&tally->folded, api_text(thread, "name", ""), &stack,
				 sample->time_us);
}

static int more_first(double a, double b)
{
	return (a < b) - (a > b);
}

/* By their own time, and then by that of their callees too. */
static int costliest_first(const json_t *a, const json_t *b, const void *unused)
{
	return more_first(sum_at(a, "running_ms") + sum_at(a, "waiting_ms"),
			  sum_at(b, "running_ms") + sum_at(b, "waiting_ms"))
		       ?: more_first(sum_at(a, "total_ms"), sum_at(b, "total_ms"));
}

static const char *costliest_line(const json_t *row)
{
	const char *found = NULL;
	double most_ms = 0;

	FOR_EACH_JSON_MEMBER(place, ms, json_object_get(row, "lines")) {
		if (json_number_value(ms) > most_ms) {
			most_ms = json_number_value(ms);
			found = place;
		}
	}
	return found;
}

/* clang-format off */
static json_t *functions_json(const json_t *thread)
{
	json_t *list = json_array();

	FOR_EACH_JSON_MEMBER(name, row, json_object_get(thread, "functions"))
		json_array_append_new(list, json_pack("{ss ss? so so so}",
			"function", name,
			"place", costliest_line(row),
			"running_ms", value_number(sum_at(row, "running_ms")),
			"waiting_ms", value_number(sum_at(row, "waiting_ms")),
			"total_ms", value_number(sum_at(row, "total_ms"))));
	api_sort(list, costliest_first, NULL);
	return list;
}

json_t *cpu_tally_threads(const struct cpu_tally *tally)
{
	json_t *list = json_array();

	FOR_EACH_JSON_MEMBER(tid, thread, tally->threads)
		json_array_append_new(list, json_pack("{sI ss so so so}",
			"tid", (json_int_t)strtoll(tid, NULL, 10),
			"name", api_text(thread, "name", ""),
			"running_ms", value_number(sum_at(thread, "running_ms")),
			"waiting_ms", value_number(sum_at(thread, "waiting_ms")),
			"functions", functions_json(thread)));
	api_sort(list, costliest_first, NULL);
	return list;
}
/* clang-format on */
