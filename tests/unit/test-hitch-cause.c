#include "analysis/hitch-cause.h"
#include "tests/unit/unit.h"

#define RENDER_TID 7
#define OTHER_TID 8

static const char wait_name[] = "WAIT", submit_name[] = "SUBMIT";

/* A frame that starts at 1000 ms, with counters read exactly at its start and at its swap. */
static struct frame frame_of(uint32_t before_swap_ms, uint32_t swap_ms, uint32_t cpu_ms)
{
	return (struct frame){
		.number = 20,
		.start_ns = MS(1000),
		.swap_ns = MS(1000 + before_swap_ms),
		.end_ns = MS(1000 + before_swap_ms + swap_ms),
		.own_tid = RENDER_TID,
		.call = SWAP_EGL,
		.usage = { .span_us = before_swap_ms * 1000, .cpu_us = cpu_ms * 1000 },
	};
}

static struct stall stall_of(const char *name, pid_t tid, int from_ms, int to_ms)
{
	return (struct stall){
		.ioctl = { name, "gpu" },
		.start_ns = MS(from_ms),
		.end_ns = MS(to_ms),
		.busy_ns = MS(to_ms - from_ms),
		.calls = 1,
		.tid = tid + 5000,
		.own_tid = tid,
	};
}

static struct hitch explain(struct frame frame, const struct stall *stalls, size_t count)
{
	struct hitch hitch = { .frame = frame };

	hitch_explain(&hitch, &(struct hitch_evidence){ .stalls = stalls, .stall_count = count });
	return hitch;
}

static void a_wait_on_the_render_thread_is_the_cause(void **state)
{
	struct stall stalls[] = { stall_of(submit_name, RENDER_TID, 1001, 1003),
				  stall_of(wait_name, RENDER_TID, 1005, 1085) };
	struct hitch hitch = explain(frame_of(91, 4, 9), stalls, 2);

	assert_int_equal(hitch.cause, CAUSE_DRM_IOCTL);
	assert_string_equal(hitch.detail, "WAIT");
	assert_null(hitch.gl_function);
	assert_int_equal(hitch.parts_ns[CAUSE_DRM_IOCTL], MS(82));
	assert_int_equal(hitch.parts_ns[CAUSE_CPU], MS(9));
	assert_int_equal(hitch.parts_ns[CAUSE_PRESENT], MS(4));
	assert_int_equal(hitch.parts_ns[CAUSE_SLEEP], 0);
	assert_int_equal(hitch.ioctl_count, 2);
	assert_int_equal(hitch.ioctls[0].overlap_ns, MS(80));
}

static void a_wait_inside_the_swap_names_the_swap(void **state)
{
	struct stall stall = stall_of(wait_name, RENDER_TID, 1006, 1056);
	struct hitch hitch = explain(frame_of(5, 53, 5), &stall, 1);

	assert_int_equal(hitch.cause, CAUSE_DRM_IOCTL);
	assert_string_equal(hitch.gl_function, "eglSwapBuffers");
	assert_int_equal(hitch.parts_ns[CAUSE_PRESENT], MS(3));
}

static void a_wait_on_another_thread_is_listed_but_not_blamed(void **state)
{
	struct stall stall = stall_of(wait_name, OTHER_TID, 900, 1200);
	struct hitch hitch = explain(frame_of(80, 1, 2), &stall, 1);

	assert_int_equal(hitch.cause, CAUSE_SLEEP);
	assert_null(hitch.detail);
	assert_int_equal(hitch.parts_ns[CAUSE_DRM_IOCTL], 0);
	assert_false(hitch.ioctls[0].render_thread);
	assert_int_equal(hitch.ioctls[0].overlap_ns, MS(81));
}

static void runs_of_short_calls_count_only_their_busy_time(void **state)
{
	struct stall runs[30];
	struct hitch hitch;

	for (int i = 0; i < 30; i++) {
		runs[i] = stall_of(submit_name, RENDER_TID, 1000 + 3 * i, 1003 + 3 * i);
		runs[i].busy_ns = runs[i].cpu_ns = MS(2);
		runs[i].calls = 100;
	}
	hitch = explain(frame_of(90, 1, 90), runs, 30);
	assert_int_equal(hitch.cause, CAUSE_DRM_IOCTL);
	assert_int_equal(hitch.parts_ns[CAUSE_DRM_IOCTL], MS(60));
	assert_int_equal(hitch.parts_ns[CAUSE_CPU], MS(30));
	assert_int_equal(hitch.ioctl_count, 1);
	assert_int_equal(hitch.ioctls[0].calls, 3000);
}

static void thread_counters_tell_the_other_causes_apart(void **state)
{
	struct frame frame = frame_of(80, 1, 5);

	assert_int_equal(explain(frame_of(80, 1, 75), NULL, 0).cause, CAUSE_CPU);
	assert_int_equal(explain(frame_of(2, 80, 2), NULL, 0).cause, CAUSE_PRESENT);
	assert_int_equal(explain(frame, NULL, 0).cause, CAUSE_SLEEP);
	frame.usage.disk_reads = 8;
	assert_int_equal(explain(frame, NULL, 0).cause, CAUSE_DISK_IO);
	frame.usage.cpu_wait_us = 70000;
	assert_int_equal(explain(frame, NULL, 0).cause, CAUSE_CPU_WAIT);
	frame.usage.cpu_wait_us = THREAD_WAIT_UNKNOWN;
	assert_int_equal(explain(frame, NULL, 0).cause, CAUSE_UNKNOWN);
	frame.usage = (struct thread_usage){ 0 };
	assert_int_equal(explain(frame, NULL, 0).parts_ns[CAUSE_UNKNOWN], MS(80));
}

static void cpu_time_from_before_the_frame_is_not_charged_to_it(void **state)
{
	struct frame frame = frame_of(20, 1, 4);

	frame.usage.span_us = 24000;
	assert_int_equal(explain(frame, NULL, 0).parts_ns[CAUSE_CPU], 0);
}

static void the_cause_is_what_grew_most_not_what_is_largest(void **state)
{
	struct frame usual[] = { frame_of(30, 1, 30), frame_of(31, 1, 31), frame_of(29, 1, 29) };
	struct hitch hitch = { .frame = frame_of(70, 1, 42) };

	hitch_explain(&hitch, &(struct hitch_evidence){ .usual = usual, .usual_count = 3 });
	assert_true(hitch.parts_ns[CAUSE_CPU] > hitch.parts_ns[CAUSE_SLEEP]);
	assert_int_equal(hitch.cause, CAUSE_SLEEP);
}

static void a_full_list_keeps_the_render_thread_and_the_longest(void **state)
{
	struct stall stalls[21];
	struct hitch hitch;

	for (int i = 0; i < 20; i++)
		stalls[i] = stall_of(wait_name, OTHER_TID + i, 1000, 1010 + i * 7 % 20);
	stalls[20] = stall_of(submit_name, RENDER_TID, 1000, 1002);
	hitch = explain(frame_of(80, 1, 2), stalls, 21);
	assert_int_equal(hitch.ioctl_count, HITCH_IOCTLS_MAX);
	assert_true(hitch.ioctls[0].render_thread);
	for (int i = 1; i < HITCH_IOCTLS_MAX; i++)
		assert_int_equal(hitch.ioctls[i].overlap_ns, MS(30 - i));
}

static void parts_add_up_whatever_the_input(void **state)
{
	for (int round = 0; round < 5000; round++) {
		struct frame frame = frame_of(random_below(100), random_below(100), 0);
		struct stall stalls[4];
		struct hitch hitch;
		uint64_t sum = 0;

		frame.usage = (struct thread_usage){ random_below(200000), random_below(200000),
						     random_below(200000), random_below(2) };
		for (size_t i = 0; i < ARRAY_SIZE(stalls); i++) {
			int from = 900 + (int)random_below(300);

			stalls[i] = stall_of(wait_name, RENDER_TID + (int)random_below(2), from,
					     from + (int)random_below(150));
			stalls[i].cpu_ns = random_below(stalls[i].busy_ns + 1);
		}
		hitch = explain(frame, stalls, ARRAY_SIZE(stalls));
		for (enum cause cause = 0; cause < CAUSES; cause++) {
			assert_true(hitch.parts_ns[cause] <= frame_time_ns(&frame));
			sum += hitch.parts_ns[cause];
		}
		assert_int_equal(sum, frame_time_ns(&frame));
		assert_true(hitch.cause != CAUSE_DRM_IOCTL || hitch.ioctls[0].render_thread);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wait_on_the_render_thread_is_the_cause),
		cmocka_unit_test(a_wait_inside_the_swap_names_the_swap),
		cmocka_unit_test(a_wait_on_another_thread_is_listed_but_not_blamed),
		cmocka_unit_test(runs_of_short_calls_count_only_their_busy_time),
		cmocka_unit_test(thread_counters_tell_the_other_causes_apart),
		cmocka_unit_test(cpu_time_from_before_the_frame_is_not_charged_to_it),
		cmocka_unit_test(the_cause_is_what_grew_most_not_what_is_largest),
		cmocka_unit_test(a_full_list_keeps_the_render_thread_and_the_longest),
		cmocka_unit_test(parts_add_up_whatever_the_input),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
