/*
 * At each moment, the process's next job to finish is either running, blocked by a dependency, or
 * ready and behind whatever has the ring.
 */
#include "analysis/job-split.h"

#include "analysis/coverage.h"
#include "common/util/clock.h"
#include "common/util/macros.h"

/* How far a chain of the process's own jobs, each waiting for the next, is followed. */
#define CHAIN_MAX 8
/* A search for overlapping jobs ends after this many on the ring that began too late. */
#define LATER_JOBS_MAX 32
/* The scheduler starts a ready job on an idle ring sooner than this. */
#define IDLE_GAP_NS NS_PER_MS
/* More processes than are reported, so that the longest are still found among many. */
#define TALLIED_BLOCKERS_MAX 64

struct blocker_tally {
	size_t count;
	struct gpu_blocker items[TALLIED_BLOCKERS_MAX];
};

struct job_splitter {
	struct job_list jobs;
	struct process_id owner;
	uint64_t *parts_ns;
	struct blocker_tally behind, depends_on, shared_with;
};

size_t job_list_after(struct job_list jobs, uint64_t time_ns)
{
	size_t low = 0, high = jobs.count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (jobs.items[middle]->end_ns <= time_ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void blame(struct blocker_tally *tally, const struct job *job, uint64_t time_ns)
{
	struct gpu_blocker *item = tally->items, *end = item + tally->count;

	while (item < end && !(job_is_of(job, item->submitter.info.id) &&
			       job->submitter.is_kernel == item->submitter.is_kernel))
		item++;
	if (item < end)
		item->time_ns += time_ns;
	else if (time_ns > 0 && tally->count < TALLIED_BLOCKERS_MAX)
		tally->items[tally->count++] = (struct gpu_blocker){ job->submitter, time_ns };
}

/* Walks the jobs of one ring that ran between two times. */
struct ring_walk {
	struct job_list jobs;
	const struct gpu_ring *ring;
	uint64_t from_ns, to_ns;
	size_t at, later_count;
	struct covered_span span; /* of the current job, between those times */
};

static struct ring_walk walk_ring(const struct job_splitter *splitter, const struct job *job,
				  uint64_t from_ns, uint64_t to_ns)
{
	struct job_list jobs = splitter->jobs;

	return (struct ring_walk){ jobs, job->ring, from_ns, to_ns,
				   .at = from_ns < to_ns ? job_list_after(jobs, from_ns)
							 : jobs.count };
}

static const struct job *next_on_ring(struct ring_walk *walk)
{
	while (walk->at < walk->jobs.count && walk->later_count < LATER_JOBS_MAX) {
		const struct job *job = walk->jobs.items[walk->at++];

		if (job->ring != walk->ring)
			continue;
		if (job->start_ns < walk->to_ns) {
			walk->span = (struct covered_span){ MAX(job->start_ns, walk->from_ns),
							    MIN(job->end_ns, walk->to_ns) };
			return job;
		}
		walk->later_count++;
	}
	return NULL;
}

/* Jobs of one ring overlap only where firmware shares the GPU out between contexts. */
static void add_running(struct job_splitter *splitter, const struct job *job, uint64_t from_ns,
			uint64_t to_ns)
{
	struct ring_walk walk = walk_ring(splitter, job, from_ns, to_ns);
	struct coverage coverage = { 0 };
	uint64_t left_ns = SUB_OR_ZERO(to_ns, from_ns);

	for (const struct job *other; !job->is_memory_move && (other = next_on_ring(&walk));) {
		uint64_t shared_ns;

		if (job_is_of(other, splitter->owner))
			continue;
		shared_ns = coverage_add(&coverage, walk.span.start_ns, walk.span.end_ns);
		shared_ns = MIN(shared_ns, left_ns);
		blame(&splitter->shared_with, other, walk.span.end_ns - walk.span.start_ns);
		splitter->parts_ns[GPU_WAIT_SHARED] += shared_ns;
		left_ns -= shared_ns;
	}
	splitter->parts_ns[job->is_memory_move ? GPU_WAIT_MEMORY_MOVE : GPU_WAIT_OWN] += left_ns;
}

static void add_ready(struct job_splitter *splitter, const struct job *job, uint64_t from_ns,
		      uint64_t to_ns)
{
	struct ring_walk walk = walk_ring(splitter, job, from_ns, to_ns);
	struct coverage coverage = { 0 };
	uint64_t left_ns = SUB_OR_ZERO(to_ns, from_ns);

	for (const struct job *other; (other = next_on_ring(&walk));) {
		uint64_t ns = coverage_add(&coverage, walk.span.start_ns, walk.span.end_ns);
		enum gpu_wait_part part = other->is_memory_move               ? GPU_WAIT_MEMORY_MOVE
					  : job_is_of(other, splitter->owner) ? GPU_WAIT_OWN
									      : GPU_WAIT_QUEUED;

		ns = MIN(ns, left_ns);
		if (part == GPU_WAIT_QUEUED)
			blame(&splitter->behind, other, ns);
		splitter->parts_ns[part] += ns;
		left_ns -= ns;
	}
	splitter->parts_ns[GPU_WAIT_QUEUED] += left_ns;
}

/* A dependency ends before the job starts. One that ended before `from_ns` does not matter. */
static const struct job *find_dependency(struct job_list jobs, const struct job *job,
					 uint64_t from_ns)
{
	for (size_t i = job_list_after(jobs, from_ns);
	     job->depends_on && i < jobs.count && jobs.items[i]->end_ns <= job->start_ns; i++)
		if (jobs.items[i]->id == job->depends_on)
			return jobs.items[i];
	return NULL;
}

/* No tracepoint shows an outside fence signal, but the job was not ready while the ring idled. */
static uint64_t fence_end_ns(const struct job_splitter *splitter, const struct job *job,
			     uint64_t from_ns)
{
	struct ring_walk walk = walk_ring(splitter, job, from_ns, job->fence_ns);
	uint64_t idle_end_ns = from_ns, busy_end_ns = from_ns;

	while (next_on_ring(&walk)) {
		if (walk.span.start_ns > busy_end_ns + IDLE_GAP_NS)
			idle_end_ns = walk.span.start_ns;
		busy_end_ns = walk.span.end_ns;
	}
	return job->fence_ns > busy_end_ns + IDLE_GAP_NS ? job->fence_ns : idle_end_ns;
}

/* Accounts for a job between two times, and for the process's own jobs that it waited for. */
static void add_job(struct job_splitter *splitter, const struct job *job, uint64_t from_ns,
		    uint64_t to_ns)
{
	for (size_t links = 1; from_ns < to_ns; links++) {
		const struct job *other = find_dependency(splitter->jobs, job, from_ns);
		uint64_t start_ns = MIN(MAX(job->start_ns, from_ns), to_ns);
		uint64_t ready_ns = other ? other->end_ns : fence_end_ns(splitter, job, from_ns);

		ready_ns = MIN(ready_ns, start_ns);
		add_running(splitter, job, start_ns, to_ns);
		add_ready(splitter, job, ready_ns, start_ns);
		if (other && other->is_memory_move) {
			splitter->parts_ns[GPU_WAIT_MEMORY_MOVE] += ready_ns - from_ns;
			return;
		}
		if (!other || !job_is_of(other, splitter->owner) || links == CHAIN_MAX) {
			splitter->parts_ns[GPU_WAIT_DEPENDENCY] += ready_ns - from_ns;
			if (other)
				blame(&splitter->depends_on, other, ready_ns - from_ns);
			return;
		}
		job = other;
		to_ns = ready_ns;
	}
}

static int longest_first(const void *left, const void *right)
{
	const struct gpu_blocker *a = left, *b = right;

	return (a->time_ns < b->time_ns) - (a->time_ns > b->time_ns);
}

static struct gpu_blockers longest_of(struct blocker_tally *tally)
{
	struct gpu_blockers blockers = { .count = MIN(tally->count, GPU_WAIT_BLOCKERS_MAX) };

	qsort(tally->items, tally->count, sizeof(*tally->items), longest_first);
	for (size_t i = 0; i < blockers.count; i++)
		blockers.items[i] = tally->items[i];
	return blockers;
}

void job_split(struct job_list jobs, struct process_id owner, uint64_t from_ns, uint64_t to_ns,
	       struct gpu_wait *ret)
{
	struct job_splitter splitter = { jobs, owner, .parts_ns = ret->parts_ns };

	*ret = (struct gpu_wait){ .ring = ret->ring };
	for (size_t i = job_list_after(jobs, from_ns); i < jobs.count && from_ns < to_ns; i++) {
		const struct job *job = jobs.items[i];

		if (job->ring != ret->ring || !job_is_of(job, owner) || job->queued_ns >= to_ns)
			continue;
		add_job(&splitter, job, MAX(job->queued_ns, from_ns), MIN(job->end_ns, to_ns));
		from_ns = job->end_ns;
	}
	ret->behind = longest_of(&splitter.behind);
	ret->depends_on = longest_of(&splitter.depends_on);
	ret->shared_with = longest_of(&splitter.shared_with);
}
