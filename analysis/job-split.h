/* Splits the time in which a process had unfinished jobs on a ring, by what held them up. */
#pragma once

#include "common/model/jobs.h"

/* The jobs of all processes around some frames, in the order of their ends. */
struct job_list {
	const struct job *const *items;
	size_t count;
};

static inline bool job_is_of(const struct job *job, struct process_id owner)
{
	return process_id_equal(job->submitter.info.id, owner);
}

/* The index of the first job that ended after a time; the count if none did. */
size_t job_list_after(struct job_list jobs, uint64_t time_ns);

/* Fills in all but the reason. `ret->ring` says which ring. */
void job_split(struct job_list jobs, struct process_id owner, uint64_t from_ns, uint64_t to_ns,
	       struct gpu_wait *ret);
