/* Frames' GPU time from jobs, their missed vblanks, and who may see jobs. */
#include <string.h>

#include "api/routes/jobs.h"
#include "api/routes/logs.h"
#include "daemon/frames/frame-jobs.h"
#include "daemon/frames/frame-log.h"
#include "daemon/jobs/queues.h"
#include "tests/unit/support/unit.h"

#define FAR_FUTURE_NS (UINT64_C(1) << 60)
#define OWNER 1000

static struct store *store;
static struct process *game;
static struct shim_frame last;

static int setup(void **state)
{
	if (store_new(1000, MS(1000), &store) < 0)
		return -1;
	game = store_watch_process(store, &(struct process_info){ { 42, 1 }, OWNER, "game" },
				   MS(1000));
	game->shim.has_connected = true;
	last = (struct shim_frame){ .call = SWAP_EGL };
	return 0;
}

static int teardown(void **state)
{
	store_free(store);
	return 0;
}

static const struct frame *draw_until(uint64_t end_ns)
{
	last.start_ns = last.end_ns;
	last.swap_ns = last.end_ns = end_ns;
	last.number++;
	frame_log_add(store, game, &default_hitch_rule, 1, &last, FAR_FUTURE_NS);
	return ring_at(&game->rings.frames, game->rings.frames.end - 1);
}

static void finish(const char *gpu, double queued_ms, double start_ms, double end_ms)
{
	frame_jobs_add(game, &(struct job){ .ring = job_log_ring(&store->jobs, gpu, "gfx"),
					    .queued_ns = MS(queued_ms),
					    .start_ns = MS(start_ms),
					    .end_ns = MS(end_ms) });
}

static double gpu_ms(uint64_t number)
{
	double values[FRAME_WORK_VALUES];

	frame_work_values(ring_at(&game->rings.frames, game->rings.frames.begin + number - 1), NULL,
			  values);
	return values[FRAME_WORK_GPU_TIME];
}

static void a_job_counts_for_the_frame_that_queued_it_whenever_it_ends(void **state)
{
	finish("a", 1005, 1005, 1008);
	for (int ms = 1000; ms <= 1040; ms += 10)
		draw_until(MS(ms));
	frame_jobs_settle(game, MS(1005));
	assert_unknown(gpu_ms(2));

	/* The second overlaps the first, on another ring. */
	finish("a", 1015, 1030, 1034);
	finish("a", 1009, 1032, 1039);
	finish("a", 1045, 1045, 1046);
	frame_jobs_settle(game, MS(1045));
	assert_unknown(gpu_ms(1));
	assert_near(gpu_ms(2), 3 + 5, 0);
	assert_near(gpu_ms(3), 4, 0);
	assert_near(gpu_ms(4), 0, 0);
	draw_until(MS(1050));
	draw_until(MS(3000));
	frame_jobs_settle(game, MS(3000));
	assert_near(gpu_ms(6), 1, 0);
	assert_unknown(gpu_ms(7));
}

static void jobs_on_another_gpu_are_not_its_frames(void **state)
{
	strcpy(game->summary.sample.gpu, "a");
	draw_until(MS(1000));
	draw_until(MS(1010));
	finish("b", 1005, 1005, 1008);
	frame_jobs_settle(game, MS(2000));
	assert_unknown(gpu_ms(2));
}

static void a_frame_that_lost_jobs_has_no_time_and_the_next_has(void **state)
{
	draw_until(MS(1000));
	for (int i = 0; i <= PROCESS_UNCHARGED_JOBS_MAX; i++)
		finish("a", 1001 + i, 1001 + i, 1001.5 + i);
	draw_until(MS(10000));
	finish("a", 10001, 10001, 10003);
	draw_until(MS(10010));
	frame_jobs_settle(game, MS(20000));
	assert_unknown(gpu_ms(2));
	assert_near(gpu_ms(3), 2, 0);
}

static size_t count_items(struct reply reply, const char *key)
{
	size_t count = json_array_size(json_object_get(reply.body, key));

	json_decref(reply.body);
	return count;
}

static void a_settled_page_ends_before_frames_with_running_jobs(void **state)
{
	struct query query = { store, .process = game, .limit = 100, .settled = 1 };
	uint64_t now_ns = monotonic_ns();

	finish("a", 1, 1, 2);
	for (uint64_t i = 0; i < 5; i++)
		draw_until(now_ns + i * NS_PER_S);
	frame_jobs_settle(game, now_ns + 2 * NS_PER_S);
	assert_int_equal(count_items(frames_reply(&query), "frames"), 3);
	query.cursor = game->rings.frames.end;
	assert_int_equal(count_items(frames_reply(&query), "frames"), 0);
	query.settled = query.cursor = 0;
	assert_int_equal(count_items(frames_reply(&query), "frames"), 5);
}

/* Runs two displays, of 200 and 50 Hz, whose interrupts are on at every third refresh. */
static void refresh(int from_ms, int to_ms, const struct process_info *flippers[static 2])
{
	static const int periods_ms[] = { 5, 20 };

	for (int ms = from_ms; ms < to_ms; ms++) {
		for (unsigned int crtc = 0; crtc < 2; crtc++) {
			struct display *display = job_log_display(&store->jobs, "a", crtc);
			struct display_event event = { display, false,
						       (uint32_t)(ms / periods_ms[crtc]),
						       .time_ns = MS(ms) };

			if (ms % (3 * periods_ms[crtc]))
				continue;
			job_log_add_display_event(&store->jobs, display, &event);
			if (!flippers[crtc])
				continue;
			event.is_flip = true;
			event.submitter.info = *flippers[crtc];
			job_log_add_display_event(&store->jobs, display, &event);
		}
	}
}

static void missed_vblanks_count_on_its_own_display_or_else_the_slowest_that_flips(void **state)
{
	const struct process_info compositor = { .id = { 5, 1 } };

	refresh(0, 1000, (const struct process_info *[]){ NULL, NULL });
	refresh(1000, 2000, (const struct process_info *[]){ &compositor, &compositor });
	refresh(2000, 3000, (const struct process_info *[]){ &compositor, NULL });
	refresh(3000, 4000, (const struct process_info *[]){ &game->info, &compositor });
	draw_until(MS(500));
	assert_false(draw_until(MS(1500))->has_display);
	assert_int_equal(draw_until(MS(1522))->missed_vblanks, 0);
	assert_int_equal(draw_until(MS(1620))->missed_vblanks, 4);
	draw_until(MS(2500));
	assert_int_equal(draw_until(MS(2600))->missed_vblanks, 19);
	draw_until(MS(3500));
	assert_int_equal(draw_until(MS(3600))->missed_vblanks, 19);
}

static void the_log_holds_ten_seconds_in_no_more_room_than_they_need(void **state)
{
	const struct ring *jobs = &store->jobs.jobs;

	for (int ms = 1; ms <= 60000; ms++)
		job_log_add(&store->jobs, &(struct job){ .end_ns = MS(ms) });
	assert_in_range(jobs->end - jobs->begin, 10000, 20000);
	for (int i = 0; i < 2 * JOBS_MAX; i++)
		job_log_add(&store->jobs, &(struct job){ .end_ns = MS(60000) });
	assert_int_equal(jobs->capacity, JOBS_MAX);
}

static void other_users_jobs_are_hidden_and_the_kernels_are_not(void **state)
{
	const struct submitter submitters[] = {
		{ .info = game->info },
		{ .info = { { 7, 1 }, OWNER + 1, "rival" } },
		{ .info.uid = UID_UNKNOWN },
		{ .info.uid = UID_UNKNOWN, .is_kernel = true },
	};
	struct query query = { store, { .uid = OWNER, .others = VISIBLE_SUMMARY }, .limit = 100 };
	struct gpu_wait wait = { job_log_ring(&store->jobs, "a", "gfx"),
				 .behind = { 1, { { submitters[1], MS(5) } } } };

	for (size_t i = 0; i < ARRAY_SIZE(submitters); i++)
		job_log_add(&store->jobs,
			    &(struct job){ .submitter = submitters[i], .ring = wait.ring });
	assert_int_equal(count_items(jobs_reply(&query), "jobs"), 2);
	query.viewer.others = VISIBLE_DETAILS;
	assert_int_equal(count_items(jobs_reply(&query), "jobs"), 4);
	query.pid = 7;
	assert_int_equal(count_items(jobs_reply(&query), "jobs"), 1);

	for (enum visibility others = VISIBLE_NOTHING; others <= VISIBLE_SUMMARY; others++) {
		struct viewer viewer = { .uid = OWNER, .others = others };
		_cleanup_free_ char *text = reply_dump(reply_ok(gpu_wait_json(&wait, &viewer)));

		assert_non_null(strstr(text, others ? "{\"pid\":7,\"name\":\"rival\",\"time_ms\":5"
						    : "{\"pid\":null,\"name\":null,\"time_ms\":5"));
	}
}

static void schedulers_of_single_contexts_are_one_ring_for_each_engine(void **state)
{
	static const char *const names[][2] = {
		{ "rcs0", "rcs" },       { "vecs417", "vecs" },
		{ "sdma1", "sdma1" },    { "gfx_0.0.0", "gfx_0.0.0" },
		{ "ring0", "ring0" },    { "panthor-queue-12-3-0", "panthor-queue" },
		{ "a\033[2J", "a?[2J" }, { "", "" },
	};
	struct job_queues queues = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct queue_reading reading = { .key = i * 0x9E3779B97F4A7C15 };

		snprintf(reading.ring, sizeof(reading.ring), "%s", names[i][0]);
		assert_non_null(job_queues_add(&queues, &store->jobs, &reading));
	}
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct job_queue *queue = job_queues_find(&queues, i * 0x9E3779B97F4A7C15);

		assert_string_equal(queue->ring->name, names[i][1]);
		job_queues_remove(&queues, queue);
	}
	assert_int_equal(queues.count, 0);
	job_queues_done(&queues);
}

#define store_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		store_test(a_job_counts_for_the_frame_that_queued_it_whenever_it_ends),
		store_test(jobs_on_another_gpu_are_not_its_frames),
		store_test(a_frame_that_lost_jobs_has_no_time_and_the_next_has),
		store_test(a_settled_page_ends_before_frames_with_running_jobs),
		store_test(missed_vblanks_count_on_its_own_display_or_else_the_slowest_that_flips),
		store_test(the_log_holds_ten_seconds_in_no_more_room_than_they_need),
		store_test(other_users_jobs_are_hidden_and_the_kernels_are_not),
		store_test(schedulers_of_single_contexts_are_one_ring_for_each_engine),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
