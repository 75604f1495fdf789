/*
 * A client's counters vanish when it is closed, so fdinfo misses all of a short process's work and
 * the end of any other's. Some drivers have no such counters. The jobs' totals make up for that.
 *
 * What jobs show beyond fdinfo is owed for one sample first, since fdinfo may yet show it: it is
 * read a moment before the jobs, and a client can be found a sample late.
 */
#include "daemon/jobs/job-credit.h"

#include <string.h>

/* One process on one GPU, in this sample. */
struct sample_work {
	struct process_ring *busiest; /* NULL if no job of it ran there */
	struct process_ring *owing;   /* the busiest of the sample before, if time is owed */
	double jobs_s, fdinfo_s, owed_s;
	bool is_read; /* it has a client whose counters will show the rest of its work */
};

static struct sample_work work_of(const struct process *process, const struct gpu *gpu,
				  double interval_s)
{
	struct sample_work work = { 0 };

	for (size_t i = 0; i < process->jobs.count; i++) {
		struct process_ring *item = &process->jobs.items[i];
		double busy_s = item->figures.values[JOB_BUSY] / 100 * interval_s;

		if (strcmp(item->ring->gpu, gpu->info.id) != 0)
			continue;
		if (busy_s > work.jobs_s) {
			work.busiest = item;
			work.jobs_s = busy_s;
		}
		if (item->owed_s > 0) {
			work.owing = item;
			work.owed_s = item->owed_s;
		}
	}
	for (size_t i = 0; i < process->gpus.count; i++) {
		const struct process_gpu *use = &process->gpus.items[i];

		if (use->id == gpu->lasting_id) {
			work.is_read = use->use.engines.count > 0;
			work.fdinfo_s = fmax(use->values[USE_BUSY], 0) / 100 * interval_s;
		}
	}
	for (size_t i = 0; i < process->gpus.extra_work_count; i++)
		if (process->gpus.extra_work[i].id == gpu->lasting_id)
			work.fdinfo_s += process->gpus.extra_work[i].measured_s;
	return work;
}

/* These are guesses at what a closed client did after its last reading. */
static void drop_estimates(struct process *process, const struct gpu *gpu)
{
	for (size_t i = 0; i < process->gpus.extra_work_count; i++)
		if (process->gpus.extra_work[i].id == gpu->lasting_id)
			process->gpus.extra_work[i].estimated_s = 0;
}

/* `charged_s` is what fdinfo has charged to processes for the jobs of others. */
static void credit(const struct store *store, struct process *process, const struct gpu *gpu,
		   struct sample_work work, double *charged_s)
{
	double due_s = work.is_read ? 0 : work.owed_s;
	double missing_s = fmax(due_s + work.jobs_s - work.fdinfo_s, 0);
	double paid_s = fmin(due_s, missing_s);
	double elsewhere_s = fmin(missing_s - paid_s, *charged_s);

	*charged_s -= elsewhere_s;
	if (!work.is_read && missing_s > 0)
		drop_estimates(process, gpu);
	if (work.owing) {
		struct extra_work extra = { gpu->lasting_id, (size_t)(gpu - store->gpus), 0, 0 };

		*(work.owing->is_owed_estimated ? &extra.estimated_s : &extra.measured_s) = paid_s;
		process_add_extra_work(process, extra);
		work.owing->owed_s = 0;
	}
	if (work.busiest) {
		work.busiest->owed_s = missing_s - paid_s - elsewhere_s;
		/* Where jobs overlap, each lasts longer than it has the engine. */
		work.busiest->is_owed_estimated = work.busiest->ring->has_overlap;
	}
}

static void credit_gpu(struct store *store, const struct gpu *gpu, double interval_s)
{
	double charged_s = 0;

	/* A client that processes share is charged to one of them, whoever submits. */
	for (size_t i = 0; i < store->process_count; i++) {
		struct sample_work work = work_of(store->processes[i], gpu, interval_s);

		charged_s += fmax(work.fdinfo_s - work.jobs_s - work.owed_s, 0);
	}
	for (size_t i = 0; i < store->process_count; i++)
		credit(store, store->processes[i], gpu,
		       work_of(store->processes[i], gpu, interval_s), &charged_s);
}

void job_credit_add(struct store *store, double interval_s)
{
	for (size_t i = 0; i < store->gpu_count && store->jobs.ring_count > 0; i++)
		credit_gpu(store, &store->gpus[i], interval_s);
	for (size_t i = 0; i < store->jobs.ring_count; i++)
		store->jobs.rings[i]->has_overlap = false;
}
