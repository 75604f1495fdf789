#include "cli/shader-text.h"

#include <math.h>
#include <string.h>

#include "cli/call-text.h"
#include "cli/item-text.h"
#include "cli/report-text.h"
#include "client/api.h"
#include "client/shader/analyzer.h"
#include "common/log.h"
#include "common/text.h"

#define LABEL "%-20s"
#define COLUMN_WIDTH 11
#define TEXT_WIDTH 46

enum showing {
	ALWAYS,
	IF_KNOWN,
	UNLESS_ZERO,
};

static const struct row {
	const char *label, *key;
	enum showing showing;
} rows[] = {
	{ "Instructions", "instructions", ALWAYS },
	{ "  vector", "mix.vector", IF_KNOWN },
	{ "  transcendental", "mix.transcendental", UNLESS_ZERO },
	{ "  interpolation", "mix.interpolation", UNLESS_ZERO },
	{ "  scalar", "mix.scalar", UNLESS_ZERO },
	{ "  texture", "mix.texture", UNLESS_ZERO },
	{ "  memory", "mix.memory", UNLESS_ZERO },
	{ "  constant load", "mix.constant_load", UNLESS_ZERO },
	{ "  branch", "mix.branch", UNLESS_ZERO },
	{ "  export", "mix.export", UNLESS_ZERO },
	{ "  wait and other", "mix.other", UNLESS_ZERO },
	{ "Code bytes", "code_bytes", IF_KNOWN },
	{ "Vector registers", "vector_registers", ALWAYS },
	{ "  spilled", "spilled_vector_registers", IF_KNOWN },
	{ "Scalar registers", "scalar_registers", IF_KNOWN },
	{ "  spilled", "spilled_scalar_registers", IF_KNOWN },
	{ "Scratch bytes", "scratch_bytes", UNLESS_ZERO },
	{ "Shared bytes", "shared_bytes", UNLESS_ZERO },
	{ "Waves per SIMD", "waves", IF_KNOWN },
	{ "  occupancy %", "occupancy_percent", IF_KNOWN },
	{ "Cycles per wave", "cycles", ALWAYS },
	{ "  latency", "latency_cycles", IF_KNOWN },
	{ "Arithmetic cycles", "busy_cycles.arithmetic", IF_KNOWN },
	{ "Texture cycles", "busy_cycles.texture", IF_KNOWN },
	{ "Memory cycles", "busy_cycles.memory", IF_KNOWN },
};

static struct cell whole(double number, bool with_sign)
{
	struct cell cell = { UNKNOWN_TEXT };

	if (!isnan(number))
		snprintf(cell.text, sizeof(cell.text),
			 with_sign && number != 0 ? "%+.*f" : "%.*f", 0, number);
	if (fabs(number) >= 1e9)
		snprintf(cell.text, sizeof(cell.text), "%.2e", number);
	return cell;
}

static struct cell figure(const json_t *object, const char *key)
{
	return whole(api_number(object, key), false);
}

static struct cell text_of(const json_t *object, const char *key)
{
	return format_text(api_text(object, key, UNKNOWN_TEXT));
}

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

static const json_t *shader_at(const json_t *report, size_t place)
{
	return json_array_get(api_lookup(report, "shaders"), place);
}

static bool is_shown(const struct row *row, double number)
{
	return row->showing == ALWAYS || (row->showing == IF_KNOWN ? !isnan(number) : number > 0);
}

/* `objects` has one for each GPU. `suffix` leads from a figure's key to the number. */
static void print_table(const json_t *report, const json_t *const *objects, const char *suffix)
{
	const json_t *gpus = api_lookup(report, "gpus"), *gpu;
	size_t i;

	printf(LABEL, "");
	json_array_foreach(gpus, i, gpu)
		printf(" %*s", COLUMN_WIDTH, text_of(gpu, "gpu").text);
	printf("\n" LABEL, "");
	json_array_foreach(gpus, i, gpu)
		printf(" %*s", COLUMN_WIDTH, api_text(gpu, "generation", ""));
	putchar('\n');
	for (const struct row *row = rows; row < rows + ARRAY_SIZE(rows); row++) {
		double numbers[GPUS_MAX];
		bool has_any = false;
		char key[64];

		snprintf(key, sizeof(key), "%s%s", row->key, suffix);
		json_array_foreach(gpus, i, gpu) {
			numbers[i] = api_number(objects[i], key);
			has_any |= *suffix ? fabs(numbers[i]) > 0 || row->showing == ALWAYS
					   : is_shown(row, numbers[i]);
		}
		if (!has_any)
			continue;
		/* In a comparison, the row that it is indented under may be left out. */
		printf(LABEL, *suffix && strstr(row->key, "spilled_")
				      ? strstr(row->key, "vector") ? "Spilled vector" : "Spilled scalar"
				      : row->label);
		json_array_foreach(gpus, i, gpu)
			printf(" %*s", COLUMN_WIDTH, whole(numbers[i], *suffix).text);
		putchar('\n');
	}
}

static void print_texts(const json_t *report, const json_t *const *objects, const char *label,
			const char *key)
{
	printf(LABEL, label);
	for (size_t i = 0; i < json_array_size(api_lookup(report, "gpus")); i++)
		printf(" %*s", COLUMN_WIDTH, text_of(objects[i], key).text);
	putchar('\n');
}

static void print_title(const json_t *shader)
{
	const json_t *uses = api_lookup(shader, "capture");
	size_t others = SUB_OR_ZERO(json_array_size(api_lookup(uses, "programs")), 1);

	printf("%s", text_of(shader, "name").text);
	if (others)
		printf(" and %zu more", others);
	printf(", %s shader", text_of(shader, "stage").text);
	if (json_is_object(uses))
		printf(", in %s of %s's items", figure(uses, "item_count").text,
		       text_of(uses, "file").text);
	putchar('\n');
}

static void print_statistics(const json_t *gpu, const json_t *result)
{
	const char *name;
	json_t *value;

	printf("\n%s is %s, with %s, which reports:\n", text_of(gpu, "gpu").text,
	       text_of(gpu, "product").text, text_of(gpu, "driver").text);
	json_object_foreach(json_object_get(result, "statistics"), name, value) {
		_cleanup_free_ char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(12));

		printf("  %-30s %s\n", format_text(name).text, text ? text : UNKNOWN_TEXT);
	}
}

static const char *cost_title(const json_t *spots)
{
	return strcmp(api_text(spots, "unit", ""), "cycles") == 0 ? "CYCLES" : "OPS";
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
			 json_is_true(api_lookup(loop, "assumed")) ? "is taken to run" : "runs up to",
			 api_number(loop, "trips"));
		text_append(text, sizeof(text), "; ", part);
	}
	if (*text) {
		text_append(text, sizeof(text), ". ", "Cycles per wave, the compiler's, takes each as 8.");
		putchar('\n');
		print_paragraph("Loops", text);
	}
}

static void print_hot_spots(const json_t *spots, const struct shader_view *view)
{
	const json_t *functions = api_lookup(spots, "functions"), *entry;
	size_t i;

	printf("\nHot spots on %s\n%6s %8s %5s %-10s %s\n", view->gpu, "LINE", cost_title(spots), "%",
	       "MOSTLY", "SOURCE");
	json_array_foreach(api_lookup(spots, "lines"), i, entry)
		if (i < view->top && api_number(entry, "cost") > 0)
			printf("%6s %8s %5.1f %-10s %s\n", figure(entry, "line").text,
			       figure(entry, "cost").text, api_number(entry, "percent"),
			       main_unit(entry), brief_text(entry).text);
	if (json_array_size(functions) > 1)
		printf("\n%6s %8s %5s %10s %s\n", "LINE", cost_title(spots), "%", "WITH CALLS",
		       "FUNCTION");
	json_array_foreach(functions, i, entry)
		if (i < view->top && json_array_size(functions) > 1)
			printf("%6s %8s %5.1f %10s %s\n", figure(entry, "line").text,
			       figure(entry, "cost").text, api_number(entry, "percent"),
			       figure(entry, "with_calls_cost").text, text_of(entry, "function").text);
	print_loops(spots);
}

static void print_source_line(const json_t *entry, size_t number, const char *text,
			      bool with_code)
{
	const json_t *instruction;
	size_t i;

	if (api_number(entry, "cost") > 0)
		printf("%8s %5.1f", figure(entry, "cost").text, api_number(entry, "percent"));
	else
		printf("%14s", "");
	printf(" %10s %5zu  ",
	       api_number(entry, "with_calls_cost") > api_number(entry, "cost")
		       ? figure(entry, "with_calls_cost").text
		       : "",
	       number);
	print_lines(stdout, *text ? text : "\n", false);
	json_array_foreach(with_code ? api_lookup(entry, "code") : NULL, i, instruction)
		printf("%31s  | %s\n", "", format_text(json_string_value(instruction)).text);
}

static void print_source(const json_t *shader, const json_t *spots, const struct shader_view *view)
{
	_cleanup_free_ char *copy = strdup(api_text(shader, "source", ""));
	json_auto_t *by_line = json_object();
	json_t *entry;
	size_t i;

	json_array_foreach(api_lookup(spots, "lines"), i, entry)
		json_object_set(by_line, figure(entry, "line").text, entry);
	printf("\n%8s %5s %10s %5s  SOURCE on %s\n", cost_title(spots), "%", "WITH CALLS", "LINE",
	       view->gpu);
	i = 1;
	for (char *rest = copy; rest && *rest; i++)
		print_source_line(json_object_get(by_line, whole((double)i, false).text), i,
				  strsep(&rest, "\n"), view->with_listing);
}

void print_shader(const json_t *report, size_t place, const struct shader_view *view)
{
	const json_t *results[GPUS_MAX] = { NULL }, *gpu;
	const json_t *lead = report_result(report, place, view->gpu);
	const json_t *spots = api_lookup(lead, "hot_spots");
	size_t i;

	print_title(shader_at(report, place));
	putchar('\n');
	json_array_foreach(api_lookup(report, "gpus"), i, gpu)
		results[i] = report_result(report, place, api_text(gpu, "gpu", ""));
	print_table(report, results, "");
	print_texts(report, results, "Likely limit", "limit");
	json_array_foreach(api_lookup(report, "gpus"), i, gpu)
		if (results[i] && json_is_true(api_lookup(gpu, "installed")))
			print_statistics(gpu, results[i]);
	if (json_is_object(spots) && json_array_size(api_lookup(spots, "lines")))
		print_hot_spots(spots, view);
	if (json_is_object(spots) && (view->with_source || view->with_listing))
		print_source(shader_at(report, place), spots, view);
	if (view->with_assembly && api_text(lead, "assembly", NULL)) {
		printf("\nMachine code for %s\n", view->gpu);
		print_lines(stdout, api_text(lead, "assembly", ""), false);
	}
}

void print_shader_row(const json_t *report, size_t place, const struct shader_view *view,
		      bool is_first)
{
	const json_t *shader = shader_at(report, place), *gpu;
	const json_t *lead = report_result(report, place, view->gpu);
	const char *name = api_text(shader, "name", "");
	size_t i;

	if (is_first) {
		printf("%-23sCYCLES PER WAVE\n%7s %-5s %7s ", "", "PROGRAM", "STAGE", "TIME");
		json_array_foreach(api_lookup(report, "gpus"), i, gpu)
			printf(" %6s", api_text(gpu, "gpu", ""));
		printf("  %-10s %5s\n", "LIMIT", "LINE");
	}
	printf("%7s %-5.4s %7s ", text_after(name, "program ") ? strchr(name, ' ') + 1 : "",
	       strcmp(api_text(shader, "stage", ""), "tess-control") == 0 ? "tesc"
	       : text_after(api_text(shader, "stage", ""), "tess")         ? "tese"
									   : text_of(shader, "stage").text,
	       format_brief_time(1e6 * api_number(shader, "capture.time_ms")).text);
	json_array_foreach(api_lookup(report, "gpus"), i, gpu)
		printf(" %*s", (int)MAX(strlen(api_text(gpu, "gpu", "")), 6),
		       figure(report_result(report, place, api_text(gpu, "gpu", "")), "cycles").text);
	printf("  %-10s %5s\n", text_of(lead, "limit").text,
	       figure(json_array_get(api_lookup(lead, "hot_spots.lines"), 0), "line").text);
}

static void log_source_line(const json_t *shader, double number)
{
	const char *at = api_text(shader, "source", "");
	_cleanup_free_ char *line = NULL;

	for (size_t passed = 1; (double)passed < number && *at; passed++)
		at += strcspn(at, "\n") + 1;
	line = strndup(at, MIN(strcspn(at, "\n"), 200));
	if (!line || !*line)
		return;
	fprintf(stderr, "%5.0f  ", number);
	print_lines(stderr, line, false);
}

void log_shader(const json_t *report, size_t place)
{
	const json_t *shader = shader_at(report, place), *entry;
	const json_t *errors = api_lookup(shader, "compiler_errors");
	json_auto_t *notes = json_copy(json_object_get(shader, "notes"));
	struct cell name = text_of(shader, "name");
	double shown_line = 0;
	size_t i, k;

	if (json_is_object(api_lookup(shader, "capture")))
		text_append(name.text, sizeof(name.text), ", ", api_text(shader, "stage", ""));
	json_array_foreach(api_lookup(report, "results"), i, entry) {
		json_t *note;

		json_array_foreach(api_number(entry, "shader") == (double)place
					   ? api_lookup(entry, "notes")
					   : NULL,
				   k, note)
			json_array_append_new(notes, json_sprintf("%s: %s", api_text(entry, "gpu", ""),
								  json_string_value(note)));
	}
	log_notes(name.text, notes);
	if (api_text(shader, "error", NULL) && json_array_size(errors) == 0)
		log_error("%s: %s", name.text, api_text(shader, "error", ""));
	json_array_foreach(errors, i, entry) {
		double line = api_number(entry, "line");

		log_error("%s%s%s: %s", name.text, line > 0 ? ":" : "",
			  line > 0 ? figure(entry, "line").text : "", api_text(entry, "message", ""));
		if (line > 0 && line != shown_line)
			log_source_line(shader, line);
		shown_line = line;
	}
}

static void print_changes(const json_t *comparison, const struct shader_view *view)
{
	static const char *const totals[][2] = { { "instructions", "Instructions" },
						 { "cycles", "Cycles per wave" },
{ "cost", "Cost of all lines" } };
	const json_t *line;
	size_t i;

	printf("\nOn %s", view->gpu);
	for (i = 0; i < ARRAY_SIZE(totals); i++) {
		const json_t *total = api_lookup(comparison, totals[i][0]);

		printf("\n" LABEL " %s to %s", totals[i][1], figure(total, "before").text,
		       figure(total, "after").text);
		if (!isnan(api_number(total, "change_percent")))
			printf(" (%+.0f%%)", api_number(total, "change_percent"));
	}
	if (json_array_size(api_lookup(comparison, "lines")) == 0)
		puts("\n\nNo line has another cost.");
	else
		printf("\n\n%8s %8s %7s %7s %s\n", "OLD LINE", "NEW LINE", "BEFORE", "AFTER", "SOURCE");
	json_array_foreach(api_lookup(comparison, "lines"), i, line)
		if (i < view->top)
			printf("%8s %8s %7s %7s %s\n", figure(line, "before_line").text,
			       figure(line, "after_line").text, figure(line, "before").text,
			       figure(line, "after").text, brief_text(line).text);
}

void print_shader_comparison(const json_t *report, const struct shader_view *view)
{
	const json_t *comparisons[GPUS_MAX] = { NULL }, *comparison;
	size_t i;

	printf("Old: ");
	print_title(shader_at(report, 0));
	printf("New: ");
	print_title(shader_at(report, 1));
	putchar('\n');
	json_array_foreach(api_lookup(report, "comparison"), i, comparison)
		comparisons[i] = comparison;
	print_table(report, comparisons, ".change");
	print_texts(report, comparisons, "Old limit", "limit.before");
	print_texts(report, comparisons, "New limit", "limit.after");
	json_array_foreach(api_lookup(report, "comparison"), i, comparison)
		if (strcmp(api_text(comparison, "gpu", ""), view->gpu) == 0)
			print_changes(comparison, view);
}

void print_shader_methods(const json_t *report, const struct shader_view *view)
{
	json_auto_t *methods = json_object();
	const json_t *result;
	const char *method;
	json_t *unused;
	size_t i;

	putchar('\n');
	print_paragraph("Figures", api_text(report, "estimates", ""));
	json_array_foreach(api_lookup(report, "results"), i, result)
		if (strcmp(api_text(result, "gpu", ""), view->gpu) == 0 &&
		    api_text(result, "hot_spots.method_text", NULL))
			json_object_set_new(methods, api_text(result, "hot_spots.method_text", ""),
					    json_true());
	json_object_foreach(methods, method, unused)
		print_paragraph("Hot spots", method);
}
