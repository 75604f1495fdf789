/* Which stack stands for a set of samples, and whose code a frame is. */
#include "common/util/text.h"
#include "stack-sampler/reports/grouping.h"
#include "stack-sampler/unwinding/origin.h"
#include "tests/unit/support/unit.h"

#define ITEMS_MAX 32

static const struct call_type futex = { .name = "futex" };
static const struct stack_sample running, blocked = { .is_blocked = true, .call.type = &futex };
static struct timeline timeline;
static char texts[ITEMS_MAX][128];

static int start(void **state)
{
	timeline = (struct timeline){ .items = calloc(ITEMS_MAX, sizeof(*timeline.items)) };
	return 0;
}

static int end(void **state)
{
	timeline_done(&timeline);
	return 0;
}

/* The calls are "NAME:LINE", innermost first. A name that begins with '_' is the system's. */
static void add(double ms, const struct stack_sample *sample, const char *calls)
{
	struct call_stack *stack = calloc(1, sizeof(*stack) + 8 * sizeof(*stack->frames));
	char *rest = texts[timeline.count];

	text_copy(rest, sizeof(*texts), calls);
	while (rest) {
		char *line = strsep(&rest, " "), *name = strsep(&line, ":");

		stack->frames[stack->count++] =
			(struct code_frame){ name, .line = (uint32_t)strtoul(line, NULL, 10),
					     .origin = *name == '_' ? CODE_SYSTEM : CODE_OWN };
	}
	timeline.items[timeline.count++] = (struct timed_stack){
		.sample = sample, .stack = stack, .owns_stack = true, .time_ns = MS(ms)
	};
}

static void expect(double ms, const char *calls)
{
	static unsigned int number;
	struct stack_group group;
	char text[128] = "", part[32];

	assert_true(take_heaviest_group(&timeline, ++number, &group));
	for (size_t i = 0; i < group.frame_count; i++) {
		snprintf(part, sizeof(part), "%s:%u", group.frames[i].function,
			 group.frames[i].line);
		text_append(text, sizeof(text), " ", part);
	}
	assert_string_equal(text, calls);
	assert_int_equal(group.time_ns, MS(ms));
}

static void expect_no_more(void)
{
	assert_false(take_heaviest_group(&timeline, 99, &(struct stack_group){ 0 }));
}

static void a_loop_is_one_stack_with_all_its_lines_and_library_calls(void **state)
{
	add(10, &running, "spin:5 main:1");
	add(30, &running, "_clock:0 spin:4 main:1");
	add(25, &running, "_vdso:0 _clock:0 spin:4 main:1");
	add(10, &running, "_sqrt:0 spin:6 main:1");
	expect(75, "_vdso:0 _clock:0 spin:4 main:1");
	expect_no_more();
}

static void each_wait_and_each_own_callee_is_a_stack_of_its_own(void **state)
{
	add(30, &blocked, "_lock:0 frame:4 main:1");
	add(20, &blocked, "_lock:0 frame:9 main:1");
	add(25, &running, "physics:7 frame:5 main:1");
	add(15, &running, "frame:6 main:1");
	expect(30, "_lock:0 frame:4 main:1");
	expect(25, "physics:7 frame:5 main:1");
	expect(20, "_lock:0 frame:9 main:1");
	expect(15, "frame:6 main:1");
	expect_no_more();
}

static void time_that_is_spread_over_many_calls_is_their_callers(void **state)
{
	char calls[64];

	for (int i = 0; i < 10; i++) {
		snprintf(calls, sizeof(calls), "part%d:1 load:%d main:1", i, 10 + i);
		add(i == 3 ? 12 : 10, &running, calls);
	}
	expect(102, "load:13 main:1");
	expect_no_more();
}

static void the_heaviest_caller_wins_over_the_heaviest_sample(void **state)
{
	add(30, &running, "draw:1 main:1");
	add(25, &running, "solve:1 physics:2 main:2");
	add(25, &running, "solve:3 physics:2 main:2");
	expect(50, "solve:1 physics:2 main:2");
}

static void code_is_told_apart_wherever_it_is_installed(void **state)
{
	static const struct {
		const char *path, *executable;
		enum code_origin origin;
	} cases[] = {
		{ "/usr/games/game", "/usr/games/game", CODE_OWN },
		{ "/home/a/build/libengine.so", "/home/a/bin/game", CODE_OWN },
		{ "/usr/lib/game/libengine.so.1", "/usr/lib/game/game", CODE_OWN },
		{ "/usr/lib/other/renderer_x86_64.so", "/usr/lib/game/game", CODE_OWN },
		{ "/usr/lib64/libpng16.so.16", "/usr/bin/game", CODE_LIBRARY },
		{ "/run/host/usr/lib/libz.so.1", "/home/a/game", CODE_LIBRARY },
		{ "/nix/store/abc-zlib/lib/libz.so.1", "/home/a/game", CODE_LIBRARY },
		{ "/home/a/libSDL2-2.0.so.0", "/home/a/game", CODE_SYSTEM },
		{ "/usr/lib/libstdc++.so.6.0.30", "/home/a/game", CODE_SYSTEM },
		{ "/usr/lib/i386-linux-gnu/ld-linux.so.2", "/home/a/game", CODE_SYSTEM },
		{ "/opt/mesa/lib/dri/radeonsi_dri.so", "/home/a/game", CODE_SYSTEM },
		{ "/usr/lib/libGLX_nvidia.so.550.67", "/home/a/game", CODE_SYSTEM },
		{ "/usr/lib/libXext.so.6", "/home/a/game", CODE_SYSTEM },
		{ "[vdso]", "/home/a/game", CODE_SYSTEM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		if (module_origin(cases[i].path, cases[i].executable) != cases[i].origin)
			fail_msg("%s has the wrong origin", cases[i].path);
}

static void the_standard_librarys_templates_are_not_the_programs_own(void **state)
{
	static char sort[] = "std::sort<int*>", own[] = "game::update",
		    push[] = "<alloc::vec::Vec<T>>::push";
	static char header[] = "/opt/gcc/include/c++/14/vector",
		    source[] = "/usr/src/game/update.cpp";
	static char rust[] = "/rustc/90b35a6/library/std/src/sync/mutex.rs";

	assert_int_equal(frame_origin(&(struct code_frame){ .function = sort }, CODE_OWN),
			 CODE_SYSTEM);
	assert_int_equal(frame_origin(&(struct code_frame){ .function = push }, CODE_OWN),
			 CODE_SYSTEM);
	assert_int_equal(frame_origin(&(struct code_frame){ own, .path = header }, CODE_OWN),
			 CODE_SYSTEM);
	assert_int_equal(frame_origin(&(struct code_frame){ own, .path = rust }, CODE_OWN),
			 CODE_SYSTEM);
	assert_int_equal(frame_origin(&(struct code_frame){ own, .path = source }, CODE_OWN),
			 CODE_OWN);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup_teardown(
			a_loop_is_one_stack_with_all_its_lines_and_library_calls, start, end),
		cmocka_unit_test_setup_teardown(each_wait_and_each_own_callee_is_a_stack_of_its_own,
						start, end),
		cmocka_unit_test_setup_teardown(
			time_that_is_spread_over_many_calls_is_their_callers, start, end),
		cmocka_unit_test_setup_teardown(the_heaviest_caller_wins_over_the_heaviest_sample,
						start, end),
		cmocka_unit_test(code_is_told_apart_wherever_it_is_installed),
		cmocka_unit_test(the_standard_librarys_templates_are_not_the_programs_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
