/* Prints places with the time that they lost, and what their longest hitch waited for. */
#include "cli/print/places.h"

#include <string.h>

#include "cli/print/format.h"
#include "client/lookup.h"
#include "client/recording/stack-text.h"
#include "client/report/places.h"

#define ROW "  %6s %9s %9s  %s\n"

static struct place_sum sum_of(const json_t *row)
{
	return (struct place_sum){ (uint64_t)api_integer(row, "count"), api_number(row, "lost_ms"),
				   api_number(row, "longest_ms"), NULL };
}

static void print_row(struct place_sum sum, const char *text)
{
	printf(ROW, format_id((int64_t)sum.count).text, format_span(sum.lost_ms).text,
	       format_span(sum.longest_ms).text, text);
}

static void print_place(const json_t *row)
{
	_cleanup_(run_stack_done) struct run_stack longest = { 0 };

	run_stack_decode(row, &longest);
	print_row(sum_of(row), stack_text_fit(longest.place, SENTENCE_NAME_MAX).text);
	if (strcmp(longest.state, "running") != 0 || *longest.system_call)
		printf("%30s  %s%s\n", "", api_integer(row, "count") > 1 ? "the longest " : "",
		       stack_activity_text(&longest).text);
}

static void print_unplaced(const json_t *row)
{
	const char *message = api_text(row, "no_stack.message", NULL);
	json_int_t excused = api_integer(row, "no_stack.count");

	if (!message)
		print_row(sum_of(row), "no stack");
	else if (excused == api_integer(row, "count"))
		print_row(sum_of(row), format_cell("no stack: %s", message).text);
	else
		print_row(sum_of(row),
			  format_cell("no stack; for %lld: %s", excused, message).text);
}

void print_places(const json_t *rows, const char *heading, size_t limit)
{
	struct place_sum rest = { 0 };
	const json_t *unplaced = NULL;
	size_t places = 0;
	bool has_unlisted = false;

	printf(ROW, "COUNT", "LOST", "LONGEST", heading);
	FOR_EACH_JSON(row, rows) {
		bool is_unlisted = json_is_true(api_lookup(row, "unlisted"));
		struct place_sum sum = sum_of(row);

		has_unlisted |= is_unlisted;
		if (!is_unlisted && !api_text(row, "place", NULL))
			unplaced = row;
		else if (!is_unlisted && places++ < limit)
			print_place(row);
		else
			place_sum_add(&rest, &sum);
	}
	places = SUB_OR_ZERO(places, limit) + has_unlisted;
	if (places > 0)
		print_row(rest, format_cell("%s%zu more place%s", has_unlisted ? "at least " : "",
					    places, places == 1 ? "" : "s")
					.text);
	if (unplaced)
		print_unplaced(unplaced);
}
