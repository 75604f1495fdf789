/* The daemon's checks on a report of stacks, its store of them, and the names in them. */
#include <string.h>

#include "client/symbols/demangle.h"
#include "common/model/stack-report.h"
#include "daemon/store/stack-log.h"
#include "tests/unit/support/unit.h"

#define TEXT "\0update\0bad\xFFname"
#define SIZE (sizeof(struct stack_report) + sizeof(struct reported_frame) + sizeof(TEXT))

static struct stack_report *report_new(void)
{
	struct stack_report *report = calloc(1, STACK_REPORT_SIZE_MAX);

	*report =
		(struct stack_report){ STACKS_MAGIC,
				       HAS_STACK,
				       .sampled_us = 4000,
				       1,
				       1,
				       sizeof(TEXT),
				       .stacks = { { 3000, .path = 8, .thread.frame_count = 1 } } };
	report->frames[0] = (struct reported_frame){ .function = 1, .line = 7 };
	memcpy(report->frames + 1, TEXT, sizeof(TEXT));
	return report;
}

static void a_report_becomes_the_keys_of_a_hitch(void **state)
{
	_cleanup_free_ struct stack_report *report = report_new();
	json_auto_t *hitch = json_object();
	const char *function, *path;
	double percent;
	int line;

	assert_true(stack_report_accept(report, SIZE));
	stack_report_add_keys(hitch, report, NO_STACK_OFF);
	assert_int_equal(json_unpack(hitch, "{s[{ss si sn}!] ss sF sn sn s[!]}", "stack",
				     "function", &function, "line", &line, "file", "path", &path,
				     "stack_percent", &percent, "waited_for", "no_stack",
				     "other_stacks"),
			 0);
	assert_string_equal(function, "update");
	assert_int_equal(line, 7);
	assert_string_equal(path, "bad?name");
	assert_near(percent, 75, 0);
}

#define REFUSED(change) \
	do { \
		_cleanup_free_ struct stack_report *report = report_new(); \
		change; \
		assert_false(stack_report_accept(report, SIZE)); \
	} while (0)

static void a_report_that_does_not_add_up_is_refused(void **state)
{
	REFUSED(report->magic++);
	REFUSED(report->text_size++);
	REFUSED(report->stack_count = 0);
	REFUSED(report->stack_count = HITCH_STACKS_MAX + 1);
	REFUSED(report->stacks[0].time_us = 4001);
	REFUSED(report->stacks[0].state = THREAD_STATES);
	REFUSED(report->stacks[0].thread.first_frame = 1);
	REFUSED(report->stacks[0].awaited.frame_count = 1);
	REFUSED(report->frames[0].origin = CODE_ORIGINS);
	REFUSED(((char *)report)[SIZE - 1] = 'x');
}

static void the_oldest_stacks_make_room_and_their_hitches_say_so(void **state)
{
	const size_t size = 65536, kept = STACK_LOG_BYTES_MAX / size, count = kept + 10;
	_cleanup_free_ struct hitch *hitches = calloc(count, sizeof(*hitches));
	_cleanup_free_ struct stack_report *report = report_new();
	static struct stack_log log;

	assert_int_equal(hitch_lacks_report(hitches, 0), NO_STACK_OFF);
	for (size_t i = 0; i < count; i++) {
		hitches[i].stacks.sampler = hitches[i].stacks.is_awaited = true;
		assert_int_equal(hitch_lacks_report(&hitches[i], 0), NO_STACK_PENDING);
		assert_int_equal(hitch_lacks_report(&hitches[i], STACKS_TIMEOUT_NS),
				 NO_STACK_DROPPED);
		report->hitch = i;
		stack_log_add(&log, &hitches[i], report, size);
	}
	for (size_t i = 0; i < count; i++) {
		const struct stack_report *found = stack_log_find(&log, &hitches[i]);

		assert_int_equal(found ? found->hitch : UINT64_MAX,
				 i < count - kept ? UINT64_MAX : i);
	}
	assert_int_equal(hitch_lacks_report(hitches, 0), NO_STACK_DROPPED);
	stack_log_done(&log);
	assert_int_equal(log.bytes, 0);
}

static void names_are_those_of_the_source(void **state)
{
	static const char *const cases[][2] = {
		{ "update.constprop.0.cold", "update" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "main.(*Game).Update", "main.(*Game).Update" },
		{ "_ZN4game5World6updateEf", "game::World::update" },
		{ "_ZN12_GLOBAL__N_14loadEv.isra.0", "load" },
		{ "_ZN4game5world4step17h0123456789abcdefE.llvm.42", "game::world::step" },
		{ "_RNvNtCs1234_4game5world4step", "game::world::step" },
		{ "_Z", "_Z" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		_cleanup_free_ char *name = readable_name(cases[i][0], false);

		assert_string_equal(name, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_report_becomes_the_keys_of_a_hitch),
		cmocka_unit_test(a_report_that_does_not_add_up_is_refused),
		cmocka_unit_test(the_oldest_stacks_make_room_and_their_hitches_say_so),
		cmocka_unit_test(names_are_those_of_the_source),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
