/* Reports, comparisons, advice and the text of hitches, on small recordings with known content. */
#include <string.h>

#include "cli/print/hitch.h"
#include "client/lookup.h"
#include "client/report/compare.h"
#include "client/report/hitch-list.h"
#include "client/report/places.h"
#include "client/report/report.h"
#include "client/report/summary.h"
#include "tests/unit/support/unit.h"

#define HITCH(frame, ms, rest) \
	"hitch {\"pid\":42,\"window\":1,\"frame\":" #frame ",\"frame_time_ms\":" #ms \
	",\"median_ms\":10,\"end_monotonic_us\":" #frame "0000," rest "}\n"
#define CAUSE(name) "\"cause\":\"" name "\""

/* A hitch with every part of its context, as docs/api.md describes it. */
static const char full_hitch[] =
	"{\"pid\":42,\"process\":\"game\",\"window\":1,\"frame\":7,\"frame_time_ms\":110,"
	"\"median_ms\":10,\"cause\":\"drm_ioctl\",\"other_causes\":[\"cpu\"],\"detail\":\"WAIT\","
	"\"gl_function\":\"glFinish\",\"parts_ms\":{\"drm_ioctl\":60,\"cpu\":45},\"regions\":["
	"{\"name\":\"physics\",\"kind\":\"region\",\"duration_ms\":90},"
	"{\"name\":\"boom\",\"kind\":\"marker\"}],\"context\":{\"gpu\":{\"clock_mhz\":300,"
	"\"usual_clock_mhz\":2000,\"clock_dropped\":true,\"throttle\":[\"thermal\"],"
	"\"other_processes\":[{\"pid\":7,\"name\":\"rival\",\"busy_percent\":80}]},"
	"\"counters\":{\"draw_calls\":{\"frame\":90,\"usual\":9}},\"kernel_stack\":[\"a\",\"b\"],"
	"\"waited_for_thread\":{\"tid\":43,\"name\":\"worker\"},\"driver_thread\":{\"time_ms\":50,"
	"\"blocked_ms\":40,\"candidates\":[\"glClear\",\"glDrawArrays\"]},\"first_draw\":true,"
	"\"overrides\":[\"no-blend\"],\"all_calls_timed\":false},\"folded\":true,"
	"\"missed_vblanks\":6,\"time_unix_ms\":1798200000000,\"end_monotonic_us\":5}";

/* Frames of equal length, whose counters have the same names and values, and then other lines. */
struct recipe {
	int frames;
	double ms;
	const char *lines, *counter_names, *counters;
};

static const struct run_choice no_choice;
static struct client_error error;

static int enter_scratch(void **state)
{
	return scratch_setup(state) < 0 ? -1 : fchdir(scratch.fd);
}

static void record(const char *path, struct recipe recipe)
{
	FILE *file = fopen(path, "we");

	assert_non_null(file);
	fprintf(file,
		"gpad-recording 1\nabout {\"counters\":[%s]}\n"
		"process {\"pid\":42,\"name\":\"game\",\"renderer\":\"R\",\"gpu\":\"g\"}\n",
		recipe.counter_names ? recipe.counter_names : "");
	for (int i = 1; i <= recipe.frames; i++)
		fprintf(file, "frame 42,1,%d,%.0f,%.0f,90,%s\n", i + 1, 1000 * i * recipe.ms,
			1000 * recipe.ms, recipe.counters ? recipe.counters : "");
	fprintf(file, "%send {}\n", recipe.lines ? recipe.lines : "");
	assert_int_equal(fclose(file), 0);
}

static json_t *report_of(struct recipe recipe)
{
	json_t *report = NULL;

	record("run", recipe);
	if (report_file("run", no_choice, &report, &error) < 0)
		fail_msg("%s", error.message);
	return report;
}

/* A key that is misspelled in a table would be decoded as unknown, with no error. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as the tables */
static void assert_has_keys(const struct json_field *field, const json_t *json)
{
	for (; field->type; field++) {
		const json_t *value = field->key ? api_lookup(json, field->key) : json;

		if (!value)
			fail_msg("there is no key '%s'", field->key);
		if (field->type == FIELD_OBJECT && !field->key)
			assert_has_keys(field->inner, value);
	}
}

static void a_hitch_is_decoded_and_printed_with_its_whole_context(void **state)
{
	json_auto_t *json = json_loads(full_hitch, 0, NULL);
	_cleanup_(hitch_details_done) struct hitch_details hitch = { 0 };
	char text[1024] = "";
	FILE *real = stdout;

	assert_has_keys(run_hitch_fields, json);
	assert_has_keys(hitch_details_fields, json);
	assert_int_equal(hitch_details_decode(json, &hitch), 0);
	assert_string_equal(hitch_cause_text(&hitch).text,
			    "drm_ioctl 60.0ms in WAIT on thread worker, during glFinish, "
			    "a program's first draw");
	stdout = fmemopen(text, sizeof(text), "w");
	print_hitch_context(&hitch, "; ");
	fclose(stdout);
	stdout = real;
	assert_string_equal(text,
			    "; 50.0ms on the driver's thread, itself blocked for 40.0ms, queued by "
			    "glClear or glDrawArrays, also cpu 45.0ms; missed 6 vblanks; region "
			    "physics 90.0ms, marker "
			    "boom; under no-blend; slept in a < b; draw_calls 90 (usually 9); GPU "
			    "clock 300 MHz (usually 2000), throttled (thermal), 80% used by rival "
			    "(pid 7)");
}

static void other_causes_are_derived_where_a_recording_lacks_them(void **state)
{
	json_auto_t *json = json_pack("{ss si s{si si si}}", "cause", "sleep", "median_ms", 10,
				      "parts_ms", "sleep", 90, "cpu", 60, "upload", 2);
	_cleanup_(hitch_details_done) struct hitch_details hitch = { 0 };

	assert_int_equal(hitch_details_decode(json, &hitch), 0);
	assert_string_equal(hitch_cause_text(&hitch).text, "sleep 90.0ms, also cpu 60.0ms");
}

/* Consumes `keys`. */
static void add_to_places(struct place_tally *tally, double lost_ms, json_t *keys)
{
	json_auto_t *json = json_pack("{sf si}", "frame_time_ms", 10 + lost_ms, "median_ms", 10);
	struct run_hitch hitch;

	assert_int_equal(json_object_update_new(json, keys), 0);
	hitch = run_hitch_from(json);
	assert_int_equal(place_tally_add(tally, &hitch), 0);
}

static json_t *running(const char *place, double ms)
{
	return json_pack("{ss ss sf}", "place", place, "state", "running", "stack_ms", ms);
}

static json_t *excused(const char *reason, const char *message)
{
	return json_pack("{s{ss ss}}", "no_stack", "reason", reason, "message", message);
}

static void a_summary_has_a_line_for_each_top_place_and_one_for_the_rest(void **state)
{
	static const char *const expected[] = {
		"2 hitches lost 130 ms; the longest ran 60 ms in a (a.c:1)",
		"1 hitch lost 100 ms: ran 90 ms in ?[2Jb (a.c:2)",
		"2 hitches lost 45 ms elsewhere",
		"2 hitches with no stack: a debugger is attached",
	};
	_cleanup_(place_tally_done) struct place_tally tally = { 0 };
	json_auto_t *none = place_tally_lines(&tally, 2), *lines = NULL;

	assert_true(json_is_array(none) && json_array_size(none) == 0);
	add_to_places(&tally, 100, running("\033[2Jb (a.c:2)", 90));
	add_to_places(&tally, 70, running("a (a.c:1)", 60));
	add_to_places(&tally, 60, running("a (a.c:1)", 50));
	add_to_places(&tally, 20, running("c (a.c:3)", 10));
	add_to_places(&tally, 25, running("d (a.c:4)", 15));
	add_to_places(&tally, 500, excused("too_short", "it was too short"));
	for (int i = 0; i < 5; i++)
		add_to_places(&tally, 20,
			      i < 2 ? excused("debugger", "a debugger is attached")
				    : excused("off", "stacks are off"));
	lines = place_tally_lines(&tally, 2);
	assert_int_equal(json_array_size(lines), ARRAY_SIZE(expected));
	FOR_EACH_JSON(line, lines)
		assert_string_equal(json_string_value(line), expected[line_index]);
}

static void a_report_ranks_hitches_and_has_every_key_of_its_summary(void **state)
{
	static const int worst[] = { 9, 5, 6, 2, 3 };
	/* clang-format off */
	json_auto_t *report = report_of((struct recipe){ 600, 10,
		.lines = HITCH(2, 30, CAUSE("cpu")) HITCH(3, 30, CAUSE("cpu"))
			 HITCH(4, 30, CAUSE("cpu")) HITCH(6, 50, CAUSE("upload"))
			 HITCH(5, 210, CAUSE("upload") ",\"detail\":\"glTexImage2D\"")
			 HITCH(9, 5010, CAUSE("sleep") ",\"folded\":true") });
	/* clang-format on */
	_cleanup_(run_summary_done) struct run_summary run = { 0 };
	const struct hitches_summary *hitches = &run.own.hitches;

	/* Only displayed frames can be dropped. */
	json_object_set_new(report, "dropped_count", json_null());
	assert_has_keys(run_summary_fields, report);
	assert_int_equal(fields_decode(run_summary_fields, report, &run), 0);
	assert_near(run.own.frames.fps, 100, 0);
	assert_near(hitches->per_minute, 60, 0);
	assert_near(hitches->lost_ms, 5300, 0);
	assert_near(hitches->folded.lost_ms, 5000, 0);
	assert_int_equal(hitches->causes.count, 3);
	assert_string_equal(hitches->causes.at[1].detail, "glTexImage2D");
	assert_near(hitches->causes.at[1].lost_ms, 240, 0);
	assert_near(hitches->causes.at[2].count, 3, 0);
	assert_int_equal(json_array_size(hitches->worst), ARRAY_SIZE(worst));
	for (size_t i = 0; i < ARRAY_SIZE(worst); i++)
		assert_int_equal(api_integer(json_array_get(hitches->worst, i), "frame"), worst[i]);
}

static void unknown_keys_and_causes_of_a_hitch_survive(void **state)
{
	json_auto_t *report = report_of((struct recipe){
		20, 10,
		.lines = HITCH(3, 90, CAUSE("new_cause") ",\"context\":{\"new\":7},\"x\":[1]") });
	_cleanup_(hitch_list_done) struct hitch_list list = { 0 };
	const json_t *worst = json_array_get(api_lookup(report, "hitches.worst"), 0);

	assert_int_equal(api_integer(worst, "context.new"), 7);
	assert_true(api_text_is(json_array_get(api_lookup(report, "hitches.causes"), 0), "cause",
				"new_cause"));
	assert_int_equal(hitch_list_read(&list, "run", no_choice, &error), 0);
	assert_int_equal(list.count, 1);
	assert_non_null(strstr(
		list.items[0].text,
		"\"context\":{\"new\":7},\"x\":[1],\"gpu_wait\":null,\"missed_vblanks\":null}"));
}

/* The keys of the figures that have regressed, each followed by a space. */
static struct cell regressions(struct recipe a, struct recipe b, const double *limits)
{
	char first[] = "a", second[] = "b";
	json_auto_t *comparison = NULL;
	struct cell keys = { "" };
	const json_t *row;
	size_t i, length = 0;

	record(first, a);
	record(second, b);
	if (compare_files((char *[]){ first, second }, no_choice, limits, &comparison, &error) < 0)
		fail_msg("%s", error.message);
	json_array_foreach(api_lookup(comparison, "figures"), i, row)
		if (json_is_true(api_lookup(row, "regressed")))
			length += (size_t)snprintf(keys.text + length, sizeof(keys.text) - length,
						   "%s ", api_text(row, "key", ""));
	assert_int_equal(json_is_true(api_lookup(comparison, "regressed")), length > 0);
	return keys;
}

static void a_change_of_exactly_the_limit_passes(void **state)
{
	const struct recipe base = { 200, .ms = 10 }, slower = { 200, .ms = 12.5 };

	assert_string_equal(regressions(base, slower, (double[]){ 20, 20, 25, 0 }).text, "");
	assert_string_equal(regressions(base, slower, (double[]){ 19.9, NAN, 24.9, NAN }).text,
			    "frames.fps frames.frame_time_p99_ms ");
	assert_string_equal(regressions(slower, base, (double[]){ 0, 0, 0, 0 }).text, "");
}

static void hitches_may_become_neither_more_nor_much_longer(void **state)
{
	static const double limits[THRESHOLDS] = { NAN, NAN, NAN, 0 };
	const struct recipe base = { 600, 10, .lines = HITCH(5, 60, CAUSE("cpu")) };
	const struct recipe twice_as_long = { 600, 10, .lines = HITCH(5, 110, CAUSE("cpu")) };
	const struct recipe longer = { 600, 10, .lines = HITCH(5, 111, CAUSE("cpu")) };
	const struct recipe more = { 600, 10,
				     .lines = HITCH(5, 40, CAUSE("cpu"))
					     HITCH(9, 40, CAUSE("cpu")) };

	assert_string_equal(regressions(base, twice_as_long, limits).text, "");
	assert_string_equal(regressions(base, longer, limits).text, "hitches.lost_ms ");
	assert_string_equal(regressions(base, more, limits).text, "hitches.per_minute ");
}

static void each_habit_gets_its_advice_and_no_other(void **state)
{
	static const char names[] =
		"\"calls\",\"draw_calls\",\"unsized_draw_calls\",\"vertices\",\"buffer_creations\","
		"\"shader_compiles\",\"program_links\",\"error_gets\",\"read_backs\","
		"\"state_changes\",\"redundant_state_changes\",\"submitted_primitives\","
		"\"vertex_shader_invocations\",\"fragment_shader_invocations\"";
	static const struct {
		const char *id, *counters, *lines;
	} cases[] = {
		{ "", "50,12,0,7200,0,0,0,0,0,40,0,2400,7200,90000", NULL },
		{ "buffers-in-loop", "50,12,0,7200,2,0,0,0,0", NULL },
		{ "shaders-in-loop", "50,12,0,7200,0,2,1,0,0", NULL },
		{ "get-error", "50,12,0,7200,0,0,0,12,0", NULL },
		{ "read-backs", "50,12,0,7200,0,0,0,0,1", NULL },
		{ "small-draws", "350,300,0,1800", NULL },
		{ "redundant-state", "90,12,0,7200,0,0,0,0,0,40,39", NULL },
		{ "vertex-reuse", "50,12,0,36000,0,0,0,0,0,40,0,12000,36000,90000", NULL },
		{ "vertex-load", "50,12,0,90000,0,0,0,0,0,40,0,60000,60000,100", NULL },
		{ "throttling", "50,12,0,7200",
		  "metric {\"column\":0,\"path\":\"gpus[g].throttle.thermal\"}\nsample 5,1\n" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		json_auto_t *report = report_of(
			(struct recipe){ 100, 10, cases[i].lines, names, cases[i].counters });
		const json_t *advice = api_lookup(report, "advice");

		assert_string_equal(api_text(json_array_get(advice, 0), "id", ""), cases[i].id);
		assert_int_equal(json_array_size(advice), *cases[i].id != '\0');
	}
}

#define TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, scratch_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hitch_is_decoded_and_printed_with_its_whole_context),
		cmocka_unit_test(other_causes_are_derived_where_a_recording_lacks_them),
		cmocka_unit_test(a_summary_has_a_line_for_each_top_place_and_one_for_the_rest),
		TEST(a_report_ranks_hitches_and_has_every_key_of_its_summary),
		TEST(unknown_keys_and_causes_of_a_hitch_survive),
		TEST(a_change_of_exactly_the_limit_passes),
		TEST(hitches_may_become_neither_more_nor_much_longer),
		TEST(each_habit_gets_its_advice_and_no_other),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
