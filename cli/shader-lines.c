#include "cli/shader-lines.h"

#include <math.h>
#include <string.h>

#include "cli/output.h"
#include "cli/shader-table.h"
#include "client/api.h"
#include "client/shader/work.h"
#include "common/text.h"

#define TEXT_WIDTH 46

/* Cut between characters. */
static struct cell brief_text(const json_t *line)
{
	struct cell cell;
	size_t end = TEXT_WIDTH - 3;

	text_copy(cell.text, sizeof(cell.text), api_text(line, "text", ""));
	for (char *tab = cell.text; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	text_make_printable(cell.text);
	if (strlen(cell.text) > TEXT_WIDTH) {
		while ((cell.text[end] & 0xC0) == 0x80)
			end--;
		memcpy(cell.text + end, "...", 4);
	}
	return cell;
}

static const char *cost_title(const json_t *spots)
{
	return api_text_is(spots, "unit", "cycles") ? "CYCLES" : "OPS";
}

static const char *main_unit(const json_t *entry)
{
	enum unit most = UNIT_ARITHMETIC;

	for (enum unit unit = 0; unit < UNITS; unit++)
		if (api_number(entry, unit_name(unit)) > api_number(entry, unit_name(most)))
			most = unit;
	return unit_name(most);
}

static void print_loops(const json_t *spots)
{
	const json_t *loop;
	char text[512] = "";
	size_t i;

	json_array_foreach(api_lookup(spots, "loops"), i, loop) {
		char part[96];

		snprintf(part, sizeof(part), "line %.0f %s %.0f times", api_number(loop, "line"),
			 json_is_true(api_lookup(loop, "assumed")) ? "is taken to run"
								   : "runs up to",
			 api_number(loop, "trips"));
		text_append(text, sizeof(text), "; ", part);
	}
	if (*text) {
		text_append(text, sizeof(text), ". ",
			    "Cycles per wave, the compiler's, takes each as 8.");
		putchar('\n');
		print_paragraph("Loops", text);
	}
}

void print_hot_spots(const json_t *spots, const struct shader_view *view)
{
	const json_t *functions = api_lookup(spots, "functions"), *entry;
	size_t i;

	printf("\nHot spots on %s\n%6s %8s %5s %-10s %s\n", view->gpu, "LINE", cost_title(spots),
	       "%", "MOSTLY", "SOURCE");
	json_array_foreach(api_lookup(spots, "lines"), i, entry)
		if (i < view->top && api_number(entry, "cost") > 0)
			printf("%6s %8s %5.1f %-10s %s\n", whole_at(entry, "line").text,
			       whole_at(entry, "cost").text, api_number(entry, "percent"),
			       main_unit(entry), brief_text(entry).text);
	if (json_array_size(functions) > 1)
		printf("\n%6s %8s %5s %10s %s\n", "LINE", cost_title(spots), "%", "WITH CALLS",
		       "FUNCTION");
	json_array_foreach(functions, i, entry)
		if (i < view->top && json_array_size(functions) > 1)
			printf("%6s %8s %5.1f %10s %s\n", whole_at(entry, "line").text,
			       whole_at(entry, "cost").text, api_number(entry, "percent"),
			       whole_at(entry, "with_calls_cost").text,
			       format_text_at(entry, "function").text);
	print_loops(spots);
}

static void print_source_line(const json_t *entry, size_t number, const char *text, bool with_code)
{
	const json_t *instruction;
	size_t i;

	if (api_number(entry, "cost") > 0)
		printf("%8s %5.1f", whole_at(entry, "cost").text, api_number(entry, "percent"));
	else
		printf("%14s", "");
	printf(" %10s %5zu  ",
	       api_number(entry, "with_calls_cost") > api_number(entry, "cost")
		       ? whole_at(entry, "with_calls_cost").text
		       : "",
	       number);
	print_lines(stdout, *text ? text : "\n", false);
	json_array_foreach(with_code ? api_lookup(entry, "code") : NULL, i, instruction)
		printf("%31s  | %s\n", "", format_text(json_string_value(instruction)).text);
}

void print_costed_source(const json_t *shader, const json_t *spots, const struct shader_view *view)
{
	_cleanup_free_ char *copy = strdup(api_text(shader, "source", ""));
	json_auto_t *by_line = json_object();
	json_t *entry;
	size_t i;

	json_array_foreach(api_lookup(spots, "lines"), i, entry)
		json_object_set(by_line, whole_at(entry, "line").text, entry);
	printf("\n%8s %5s %10s %5s  SOURCE on %s\n", cost_title(spots), "%", "WITH CALLS", "LINE",
	       view->gpu);
	i = 1;
	for (char *rest = copy; rest && *rest; i++)
		print_source_line(json_object_get(by_line, format_whole((double)i, false).text), i,
				  strsep(&rest, "\n"), view->with_listing);
}

void print_line_changes(const json_t *comparison, const struct shader_view *view)
{
	static const char *const totals[][2] = { { "instructions", "Instructions" },
						 { "cycles", "Cycles per wave" },
						 { "cost", "Cost of all lines" } };
	const json_t *line;
	size_t i;

	printf("\nOn %s", view->gpu);
	for (i = 0; i < ARRAY_SIZE(totals); i++) {
		const json_t *total = api_lookup(comparison, totals[i][0]);

		printf("\n" FIGURE_LABEL " %s to %s", totals[i][1], whole_at(total, "before").text,
		       whole_at(total, "after").text);
		if (!isnan(api_number(total, "change_percent")))
			printf(" (%+.0f%%)", api_number(total, "change_percent"));
	}
	if (json_array_size(api_lookup(comparison, "lines")) == 0)
		puts("\n\nNo line has another cost.");
	else
		printf("\n\n%8s %8s %7s %7s %s\n", "OLD LINE", "NEW LINE", "BEFORE", "AFTER",
		       "SOURCE");
	json_array_foreach(api_lookup(comparison, "lines"), i, line)
		if (i < view->top)
			printf("%8s %8s %7s %7s %s\n", whole_at(line, "before_line").text,
			       whole_at(line, "after_line").text, whole_at(line, "before").text,
			       whole_at(line, "after").text, brief_text(line).text);
}
