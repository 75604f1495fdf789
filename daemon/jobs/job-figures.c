/* Computes the rates and means of jobs over the time since the sample before. */
#include "daemon/jobs/job-figures.h"

struct job_figures *job_figures_of(struct process *process, const struct gpu_ring *ring)
{
	struct process_jobs *jobs = &process->jobs;

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->items[i].ring == ring)
			return &jobs->items[i].figures;
	if (ARRAY_GROW(jobs->items, jobs->capacity, jobs->count + 1) < 0)
		return NULL;
	jobs->items[jobs->count] = (struct process_ring){ .ring = ring };
	return &jobs->items[jobs->count++].figures;
}

void job_figures_add(struct job_figures *figures, const struct job_totals *before,
		     const struct job_totals *now)
{
	figures->totals.count += now->count - before->count;
	figures->totals.queued_ns += now->queued_ns - before->queued_ns;
	figures->totals.running_ns += now->running_ns - before->running_ns;
}

static void publish(struct job_figures *figures, double interval_s)
{
	const struct job_totals *totals = &figures->totals, *last = &figures->last_totals;
	uint64_t busy_ns = totals->running_ns + figures->unfinished_ns;
	double finished = (double)(totals->count - last->count);
	double divisor = finished > 0 && !isnan(interval_s) ? finished : NAN;
	double *values = figures->values;

	values[JOB_COUNT] = (double)totals->count;
	values[JOB_QUEUED] = ns_to_ms(totals->queued_ns);
	values[JOB_RUNNING] = ns_to_ms(totals->running_ns);
	values[JOB_RATE] = finished / interval_s;
	values[JOB_BUSY] = at_most_100(100 * ns_to_s(SUB_OR_ZERO(busy_ns, figures->last_busy_ns)) /
				       interval_s);
	values[JOB_MEAN_QUEUED] = ns_to_ms(totals->queued_ns - last->queued_ns) / divisor;
	values[JOB_MEAN_RUNNING] = ns_to_ms(totals->running_ns - last->running_ns) / divisor;
	figures->last_totals = *totals;
	figures->last_busy_ns = busy_ns;
	figures->unfinished_ns = 0;
}

double job_figures_publish(struct store *store, uint64_t now_ns)
{
	double interval_s = store->jobs.read_ns ? ns_to_s(now_ns - store->jobs.read_ns) : NAN;

	store->jobs.read_ns = now_ns;
	for (size_t i = 0; i < store->jobs.ring_count; i++)
		publish(&store->jobs.rings[i]->figures, interval_s);
	for (size_t i = 0; i < store->process_count; i++) {
		struct process_jobs *jobs = &store->processes[i]->jobs;

		for (size_t k = 0; k < jobs->count; k++)
			publish(&jobs->items[k].figures, interval_s);
	}
	return interval_s;
}
