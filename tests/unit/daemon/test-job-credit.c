/* GPU time from jobs where fdinfo has none, on a made-up store that is sampled once a second. */
#include "daemon/jobs/job-credit.h"
#include "daemon/jobs/job-figures.h"
#include "daemon/sampling/gpu-use.h"
#include "tests/unit/support/unit.h"

#define NO_CLIENT (-1)

static const char gpu_id[] = "g";
static struct store *store;
static struct gpu_ring *ring;
static struct process *process, *holder;
static double measured_s, estimated_s;

static int setup(void **state)
{
	assert_int_equal(store_new(1000, 0, &store), 0);
	store->gpus[store->gpu_count++] = (struct gpu){ .info.id = "g", .lasting_id = gpu_id };
	ring = job_log_ring(&store->jobs, gpu_id, "gfx");
	process = store_add_process(store, &(struct process_info){ .id = { 42, 1 } }, 0);
	holder = store_add_process(store, &(struct process_info){ .id = { 43, 1 } }, 0);
	measured_s = estimated_s = 0;
	return 0;
}

static int teardown(void **state)
{
	store_free(store);
	return 0;
}

/* With NAN, the client has no counters. */
static void add_client(const struct process *owner, double percent)
{
	struct client_use client = { .owner = owner->info.id, .work.span_s = 1 };

	if (!isnan(percent))
		named_set(&client.use.engines, "gfx", percent);
	if (percent != NO_CLIENT)
		gpu_use_add(store, &scratch, gpu_id, store->gpus, &client, false);
}

/* All jobs are the process's. What it is credited with is added up. */
static void sample(double jobs_percent, double own_percent, double holder_percent)
{
	gpu_use_begin(store);
	add_client(process, own_percent);
	add_client(holder, holder_percent);
	gpu_use_end(store);
	job_figures_of(process, ring)->values[JOB_BUSY] = jobs_percent;
	job_credit_add(store, 1);
	for (size_t i = 0; i < process->gpus.extra_work_count; i++) {
		measured_s += process->gpus.extra_work[i].measured_s;
		estimated_s += process->gpus.extra_work[i].estimated_s;
	}
}

static void expect_credit(double wanted_measured_s, double wanted_estimated_s)
{
	for (int i = 0; i < 3; i++)
		sample(0, NO_CLIENT, NO_CLIENT);
	assert_near(measured_s, wanted_measured_s, 1e-9);
	assert_near(estimated_s, wanted_estimated_s, 1e-9);
}

static void a_process_that_fdinfo_never_saw_gets_its_jobs_time(void **state)
{
	sample(30, NO_CLIENT, 0);
	expect_credit(0.3, 0);
}

static void so_does_one_whose_driver_has_no_counters(void **state)
{
	for (int i = 0; i < 4; i++)
		sample(50, NAN, NO_CLIENT);
	expect_credit(2, 0);
}

static void only_the_work_after_the_last_reading_is_added(void **state)
{
	sample(51, 50, NO_CLIENT);
	sample(22, 20, NO_CLIENT);
	sample(10, NO_CLIENT, NO_CLIENT);
	expect_credit(0.12, 0);
}

static void a_client_that_is_found_late_is_left_to_fdinfo(void **state)
{
	sample(30, NO_CLIENT, NO_CLIENT);
	sample(30, 60, NO_CLIENT);
	expect_credit(0, 0);
}

static void what_another_holder_is_charged_for_is_not_added(void **state)
{
	sample(40, NO_CLIENT, 30);
	expect_credit(0.1, 0);
}

static void overlapping_jobs_give_only_an_estimate(void **state)
{
	ring->has_overlap = true;
	sample(40, NO_CLIENT, NO_CLIENT);
	sample(10, NO_CLIENT, NO_CLIENT);
	expect_credit(0.1, 0.4);
}

#define test(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test(a_process_that_fdinfo_never_saw_gets_its_jobs_time),
		test(so_does_one_whose_driver_has_no_counters),
		test(only_the_work_after_the_last_reading_is_added),
		test(a_client_that_is_found_late_is_left_to_fdinfo),
		test(what_another_holder_is_charged_for_is_not_added),
		test(overlapping_jobs_give_only_an_estimate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
