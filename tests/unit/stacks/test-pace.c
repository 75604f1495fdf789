/* When the sampler wakes up and samples, played out on a made-up clock. */
#include "stack-sampler/watching/pace.h"
#include "tests/unit/support/unit.h"

#define START_NS (1000 * NS_PER_S)

static void draw_until(struct frame_pace *pace, uint64_t frame_ns, uint64_t now_ns)
{
	while (pace->swap_ns + frame_ns <= now_ns)
		pace_add_frame(pace, &(struct shim_frame){ .start_ns = pace->swap_ns,
							   .end_ns = pace->swap_ns + frame_ns });
	pace_update(pace);
}

static double checks_per_second(uint64_t frame_ns, uint64_t gap_ns)
{
	struct frame_pace pace = { .swap_ns = START_NS };
	unsigned int checks = 0;

	for (uint64_t now_ns = START_NS + 40 * frame_ns, end_ns = now_ns + 10 * NS_PER_S;
	     now_ns < end_ns; checks++) {
		draw_until(&pace, frame_ns, now_ns);
		assert_true(now_ns < pace.swap_ns + pace_overdue_ns(&pace));
		now_ns = pace_next_check_ns(&pace, now_ns, gap_ns);
	}
	return checks / 10.0;
}

static void frames_on_time_are_never_overdue_and_checks_keep_their_budget(void **state)
{
	assert_near(checks_per_second(MS(16.667), MS(5)), 60, 0.5);
	assert_near(checks_per_second(MS(16.667), MS(30)), 30, 0.5);
	assert_near(checks_per_second(MS(100), MS(30)), 10, 0.5);
	assert_true(checks_per_second(MS(0.1), 0) <= 101);
	assert_true(checks_per_second(MS(0.1), MS(30)) <= 34);
	assert_true(checks_per_second(MS(6.944), MS(30)) <= 34);
}

/* A hitch takes twice the usual time, and 10 ms more. */
static void a_frame_is_overdue_before_it_is_a_hitch(void **state)
{
	for (uint64_t frame_ns = MS(0.1); frame_ns < NS_PER_S; frame_ns += frame_ns / 2) {
		struct frame_pace pace = { .swap_ns = START_NS };

		draw_until(&pace, frame_ns, START_NS + 40 * frame_ns);
		assert_in_range(pace_overdue_ns(&pace), frame_ns + 1,
				MAX(2 * frame_ns, frame_ns + MS(10)) - 1);
	}
}

static void one_long_frame_does_not_change_the_pace(void **state)
{
	struct frame_pace pace = { .swap_ns = START_NS };

	draw_until(&pace, MS(10), START_NS + MS(100));
	draw_until(&pace, MS(5000), START_NS + MS(5100));
	assert_int_equal(pace.usual_ns, MS(10));
}

static void a_frame_of_any_length_has_few_samples(void **state)
{
	for (int is_running = 0; is_running < 2; is_running++) {
		unsigned int samples = 0;

		for (uint64_t age_ns = MS(10); age_ns < SAMPLING_TIME_MAX_NS; samples++)
			age_ns += with_jitter(sampling_gap_ns(age_ns, is_running));
		assert_in_range(samples, 30, is_running ? 130 : 55);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(frames_on_time_are_never_overdue_and_checks_keep_their_budget),
		cmocka_unit_test(a_frame_is_overdue_before_it_is_a_hitch),
		cmocka_unit_test(one_long_frame_does_not_change_the_pace),
		cmocka_unit_test(a_frame_of_any_length_has_few_samples),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
