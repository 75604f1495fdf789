/* Why the GPU was late with a frame, from jobs that a simulated ring runs. */
#include <string.h>

#include "analysis/coverage.h"
#include "analysis/gpu-wait.h"
#include "tests/unit/support/unit.h"

#define GAME 10
#define RIVAL 20
#define OTHER 30
#define USUAL_FRAMES 10
#define USUAL_MS 16
/* The hitch begins here, after the usual frames. */
#define T (1000 + USUAL_FRAMES * USUAL_MS)

static const struct gpu_ring gfx = { .name = "gfx" }, copy = { .name = "copy" };
static struct job jobs[512];
static size_t job_count;

static struct job *add(pid_t pid, const struct gpu_ring *ring, double queued_ms, double start_ms,
		       double end_ms)
{
	struct job *job = &jobs[job_count++];

	*job = (struct job){ .id = job_count,
			     .submitter.info.id = { pid, 1 },
			     .ring = ring,
			     .queued_ns = MS(queued_ms),
			     .scheduled_ns = MS(start_ms),
			     .start_ns = MS(start_ms),
			     .end_ns = MS(end_ms) };
	return job;
}

static void begin(double usual_job_ms)
{
	job_count = 0;
	for (int at = 1000; at < T; at += USUAL_MS)
		add(GAME, &gfx, at + 1, at + 1, at + 1 + usual_job_ms);
}

static struct job_list sorted_jobs(void)
{
	static const struct job *items[ARRAY_SIZE(jobs)];

	for (size_t i = 0, k; i < job_count; i++) {
		for (k = i; k > 0 && items[k - 1]->end_ns > jobs[i].end_ns; k--)
			items[k] = items[k - 1];
		items[k] = &jobs[i];
	}
	return (struct job_list){ items, job_count };
}

static struct gpu_wait explain_with(double frame_ms, const struct stall *stall)
{
	struct frame usual[USUAL_FRAMES];
	struct hitch hitch = { .process.id = { GAME, 1 },
			       .frame = { .start_ns = MS(T), .end_ns = MS(T + frame_ms) },
			       .median_ns = MS(USUAL_MS) };

	for (int i = 0; i < USUAL_FRAMES; i++)
		usual[i] = (struct frame){ .start_ns = MS(T - (i + 1) * USUAL_MS),
					   .end_ns = MS(T - i * USUAL_MS) };
	gpu_wait_explain(&hitch,
			 &(struct hitch_evidence){ usual, USUAL_FRAMES, MS(USUAL_MS),
						   .stalls = stall, .stall_count = !!stall },
			 sorted_jobs());
	return hitch.gpu_wait;
}

static struct gpu_wait explain(double frame_ms)
{
	return explain_with(frame_ms, NULL);
}

static void assert_blocker(const struct gpu_blockers *blockers, size_t i, pid_t pid, double ms)
{
	assert_true(i < blockers->count);
	assert_int_equal(blockers->items[i].submitter.info.id.pid, pid);
	assert_int_equal(blockers->items[i].time_ns, MS(ms));
}

static void rivals_are_named_with_the_time_that_they_cost(void **state)
{
	struct gpu_wait wait;

	begin(2);
	add(OTHER, &gfx, T - 5, T - 5, T + 11);
	add(RIVAL, &gfx, T, T + 11, T + 81);
	add(OTHER, &copy, T, T, T + 80);
	add(GAME, &gfx, T + 1, T + 82, T + 84);
	wait = explain(85);
	assert_ptr_equal(wait.ring, &gfx);
	assert_int_equal(wait.reason, GPU_WAIT_QUEUED);
	assert_int_equal(wait.parts_ns[GPU_WAIT_OWN], MS(2));
	assert_int_equal(wait.parts_ns[GPU_WAIT_QUEUED], MS(81));
	assert_int_equal(wait.behind.count, 2);
	assert_blocker(&wait.behind, 0, RIVAL, 70);
	assert_blocker(&wait.behind, 1, OTHER, 10);
}

static void waiting_behind_its_own_earlier_job_is_its_own_time(void **state)
{
	struct gpu_wait wait;

	begin(2);
	add(GAME, &gfx, T - 1, T - 1, T + 80);
	add(GAME, &gfx, T + 1, T + 80, T + 82);
	add(RIVAL, &gfx, T + 2, T + 82, T + 200);
	wait = explain(83);
	assert_int_equal(wait.reason, GPU_WAIT_OWN);
	assert_int_equal(wait.parts_ns[GPU_WAIT_OWN], MS(82));
	assert_int_equal(wait.behind.count + wait.shared_with.count, 0);
}

static void the_reason_is_the_part_that_grew_not_the_largest(void **state)
{
	struct gpu_wait wait;

	begin(14);
	add(RIVAL, &gfx, T, T, T + 13);
	add(GAME, &gfx, T + 1, T + 13, T + 27);
	wait = explain(33);
	assert_int_equal(wait.reason, GPU_WAIT_QUEUED);
	assert_true(wait.parts_ns[GPU_WAIT_OWN] > wait.parts_ns[GPU_WAIT_QUEUED]);
}

static void a_dependency_names_the_process_of_that_job(void **state)
{
	struct gpu_wait wait;
	uint64_t id;

	begin(2);
	id = add(OTHER, &copy, T, T, T + 61)->id;
	add(RIVAL, &gfx, T, T, T + 70);
	add(GAME, &gfx, T + 1, T + 70, T + 72)->depends_on = id;
	wait = explain(73);
	assert_int_equal(wait.reason, GPU_WAIT_DEPENDENCY);
	assert_blocker(&wait.depends_on, 0, OTHER, 60);
	assert_blocker(&wait.behind, 0, RIVAL, 9);
}

static void a_dependency_on_its_own_job_is_followed_to_that_ring(void **state)
{
	struct gpu_wait wait;
	uint64_t id;

	begin(2);
	add(RIVAL, &copy, T, T, T + 61);
	id = add(GAME, &copy, T + 1, T + 61, T + 64)->id;
	add(GAME, &gfx, T + 1, T + 64, T + 66)->depends_on = id;
	wait = explain(67);
	assert_int_equal(wait.reason, GPU_WAIT_QUEUED);
	assert_blocker(&wait.behind, 0, RIVAL, 60);
	assert_int_equal(wait.parts_ns[GPU_WAIT_DEPENDENCY], 0);
}

static void an_outside_fence_is_not_blamed_on_who_used_the_ring_meanwhile(void **state)
{
	struct gpu_wait wait;

	begin(2);
	for (int at = T; at < T + 80; at += 10)
		add(RIVAL, &gfx, at, at, at + 7);
	add(GAME, &gfx, T + 1, T + 80, T + 82)->fence_ns = MS(T + 80);
	wait = explain(83);
	assert_int_equal(wait.reason, GPU_WAIT_DEPENDENCY);
	assert_int_equal(wait.parts_ns[GPU_WAIT_DEPENDENCY], MS(79));
	assert_int_equal(wait.behind.count + wait.depends_on.count, 0);
}

static void a_fence_that_may_have_signalled_does_not_excuse_a_rival(void **state)
{
	struct gpu_wait wait;

	begin(2);
	add(RIVAL, &gfx, T, T, T + 80);
	add(GAME, &gfx, T + 1, T + 80, T + 82)->fence_ns = MS(T + 40);
	wait = explain(83);
	assert_int_equal(wait.reason, GPU_WAIT_QUEUED);
	assert_blocker(&wait.behind, 0, RIVAL, 79);
}

static void a_move_of_memory_is_the_drivers_whoever_caused_it(void **state)
{
	for (pid_t pid = GAME; pid <= RIVAL; pid += RIVAL - GAME) {
		struct job *move;
		struct gpu_wait wait;

		begin(2);
		move = add(pid, &copy, T + 1, T + 1, T + 41);
		move->is_memory_move = true;
		add(GAME, &gfx, T + 1, T + 41, T + 43)->depends_on = move->id;
		wait = explain(44);
		assert_int_equal(wait.reason, GPU_WAIT_MEMORY_MOVE);
		assert_int_equal(wait.parts_ns[GPU_WAIT_MEMORY_MOVE], MS(40));
	}
}

static void overlapping_jobs_of_one_ring_shared_the_gpu(void **state)
{
	struct gpu_wait wait;

	begin(2);
	add(GAME, &gfx, T + 1, T + 1, T + 61);
	add(OTHER, &gfx, T + 20, T + 20, T + 25);
	add(RIVAL, &gfx, T + 11, T + 11, T + 500);
	wait = explain(62);
	assert_int_equal(wait.reason, GPU_WAIT_SHARED);
	assert_int_equal(wait.parts_ns[GPU_WAIT_SHARED], MS(50));
	assert_int_equal(wait.parts_ns[GPU_WAIT_OWN], MS(10));
	assert_blocker(&wait.shared_with, 0, RIVAL, 50);
}

static void a_frame_that_was_late_for_another_reason_has_no_gpu_wait(void **state)
{
	begin(2);
	add(RIVAL, &gfx, T, T + 3, T + 90);
	add(GAME, &gfx, T + 1, T + 1, T + 3);
	add(GAME, &gfx, T + 97, T + 97, T + 99);
	assert_null(explain(100).ring);

	/* Its job was late, but had long ended when the frame did. */
	begin(2);
	add(RIVAL, &gfx, T, T, T + 80);
	add(GAME, &gfx, T + 1, T + 80, T + 82);
	assert_null(explain(200).ring);
	assert_non_null(
		explain_with(200, &(struct stall){ .start_ns = MS(T + 2), .end_ns = MS(T + 83) })
			.ring);
}

static void a_stall_is_explained_if_a_job_ended_it(void **state)
{
	struct stall stall = { .process.id = { GAME, 1 },
			       .start_ns = MS(T + 2),
			       .end_ns = MS(T + 83) };
	struct gpu_wait wait;

	begin(2);
	add(RIVAL, &gfx, T, T, T + 80);
	add(GAME, &gfx, T + 1, T + 80, T + 82);
	wait = gpu_wait_of_stall(&stall, sorted_jobs());
	assert_int_equal(wait.reason, GPU_WAIT_QUEUED);
	assert_blocker(&wait.behind, 0, RIVAL, 78);
	stall.end_ns = MS(T + 200);
	assert_null(gpu_wait_of_stall(&stall, sorted_jobs()).ring);
}

/* The truth is a table of who has the ring in each millisecond. */
static void the_parts_equal_a_simulation_of_the_ring(void **state)
{
	for (int round = 0; round < 200; round++) {
		pid_t holder[4096] = { 0 };
		bool is_waiting[ARRAY_SIZE(holder)] = { 0 };
		uint64_t queued = 1, free = 0, expected[OTHER + 1] = { 0 };
		uint64_t from = random_below(200), to = from + random_below(400);
		struct gpu_wait wait = { .ring = &gfx };

		job_count = 0;
		while (job_count < 100) {
			pid_t pid = (pid_t)(1 + random_below(3)) * GAME;
			uint64_t start = MAX(queued, free) + random_below(2);

			free = start + random_below(12);
			add(pid, &gfx, (double)queued, (double)start, (double)free);
			for (uint64_t ms = queued; ms < free; ms++) {
				is_waiting[ms] |= pid == GAME;
				holder[ms] = ms >= start ? pid : holder[ms];
			}
			queued += random_below(14);
		}
		for (uint64_t ms = from; ms < to; ms++)
			expected[holder[ms]] += is_waiting[ms] ? NS_PER_MS : 0;
		job_split(sorted_jobs(), (struct process_id){ GAME, 1 }, from * NS_PER_MS,
			  to * NS_PER_MS, &wait);
		assert_int_equal(wait.parts_ns[GPU_WAIT_OWN], expected[GAME]);
		assert_int_equal(wait.parts_ns[GPU_WAIT_QUEUED],
				 expected[0] + expected[RIVAL] + expected[OTHER]);
		assert_int_equal(wait.behind.count, !!expected[RIVAL] + !!expected[OTHER]);
		for (size_t i = 0; i < wait.behind.count; i++)
			assert_int_equal(wait.behind.items[i].time_ns,
					 expected[wait.behind.items[i].submitter.info.id.pid]);
	}
}

static void coverage_equals_a_bitmap(void **state)
{
	bool is_covered[8192] = { 0 };
	struct coverage coverage = { 0 };

	for (uint64_t end = 30; end < ARRAY_SIZE(is_covered); end += random_below(20)) {
		uint64_t start = end - random_below(30), fresh = 0;

		for (uint64_t at = start; at < end; at++) {
			fresh += !is_covered[at];
			is_covered[at] = true;
		}
		assert_int_equal(coverage_add(&coverage, start, end), fresh);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(rivals_are_named_with_the_time_that_they_cost),
		cmocka_unit_test(waiting_behind_its_own_earlier_job_is_its_own_time),
		cmocka_unit_test(the_reason_is_the_part_that_grew_not_the_largest),
		cmocka_unit_test(a_dependency_names_the_process_of_that_job),
		cmocka_unit_test(a_dependency_on_its_own_job_is_followed_to_that_ring),
		cmocka_unit_test(an_outside_fence_is_not_blamed_on_who_used_the_ring_meanwhile),
		cmocka_unit_test(a_fence_that_may_have_signalled_does_not_excuse_a_rival),
		cmocka_unit_test(a_move_of_memory_is_the_drivers_whoever_caused_it),
		cmocka_unit_test(overlapping_jobs_of_one_ring_shared_the_gpu),
		cmocka_unit_test(a_frame_that_was_late_for_another_reason_has_no_gpu_wait),
		cmocka_unit_test(a_stall_is_explained_if_a_job_ended_it),
		cmocka_unit_test(the_parts_equal_a_simulation_of_the_ring),
		cmocka_unit_test(coverage_equals_a_bitmap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
