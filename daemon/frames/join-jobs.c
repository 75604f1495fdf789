/* Gathers the jobs around a wait from the log and from the kernel, and has the wait explained. */
#include "daemon/frames/join-jobs.h"

#include "analysis/gpu-wait.h"

/* A program that the GPU limits has a shorter stall in every frame. */
#define EXPLAINED_STALL_MIN_NS (50 * NS_PER_MS)

static int by_end(const void *left, const void *right)
{
	const struct job *a = *(const struct job *const *)left;
	const struct job *b = *(const struct job *const *)right;

	return (a->end_ns > b->end_ns) - (a->end_ns < b->end_ns);
}

/*
 * Returns a new array, or NULL and a count of 0. It has the running jobs too: where firmware shares
 * the GPU out, one of those can have slowed a job that has ended.
 */
static const struct job **find_jobs(const struct job_log *log, uint64_t from_ns, size_t *ret_count)
{
	const struct ring *jobs = &log->jobs;
	const struct job *running = NULL, **found;
	size_t running_count = 0, count = 0;
	uint64_t first = ring_search(jobs, offsetof(struct job, end_ns), from_ns);

	*ret_count = 0;
	if (first == jobs->end)
		return NULL;
	if (log->kernel.list_running)
		running = log->kernel.list_running(log->kernel.userdata, &running_count);
	found = (const struct job **)calloc(jobs->end - first + running_count,
					    sizeof(const struct job *));
	if (!found)
		return NULL;
	while (first < jobs->end)
		found[count++] = ring_at(jobs, first++);
	for (size_t i = 0; i < running_count; i++)
		found[count++] = &running[i];
	qsort((void *)found, count, sizeof(const struct job *), by_end);
	*ret_count = count;
	return found;
}

void join_hitch_jobs(const struct job_log *log, const struct process *process, struct hitch *hitch,
		     const struct hitch_evidence *evidence, uint64_t from_ns)
{
	_cleanup_free_ const struct job **jobs = NULL;
	size_t count;

	if (!process->jobs.is_traced || !hitch_may_await_gpu(hitch))
		return;
	jobs = find_jobs(log, from_ns, &count);
	gpu_wait_explain(hitch, evidence, (struct job_list){ jobs, count });
}

void join_stall_jobs(struct store *store, struct stall *stall)
{
	struct job_log *log = &store->jobs;
	_cleanup_free_ const struct job **jobs = NULL;
	const struct process *process;
	struct gpu_wait wait;
	size_t count;

	if (stall->busy_ns < EXPLAINED_STALL_MIN_NS || !log->kernel.catch_up)
		return;
	log->kernel.catch_up(log->kernel.userdata, stall->end_ns);
	process = store_find_process(store, stall->process.id);
	if (!process || !process->jobs.is_traced)
		return;
	jobs = find_jobs(log, stall->start_ns, &count);
	wait = gpu_wait_of_stall(stall, (struct job_list){ jobs, count });
	if (wait.ring && (ring_push(&log->stall_waits, &wait, true) || log->stall_waits.capacity))
		stall->gpu_wait = log->stall_waits.end - 1;
}
