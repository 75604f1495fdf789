/* Brings a slow frame or a long stall together with the GPU's jobs of that time. */
#pragma once

#include "analysis/evidence.h"
#include "daemon/store/store.h"

/* Sets the gpu_wait of a hitch that has its cause. Its usual frames begin at `from_ns`. */
void join_hitch_jobs(const struct job_log *log, const struct process *process, struct hitch *hitch,
		     const struct hitch_evidence *evidence, uint64_t from_ns);

/* The same for a stall, since a program with no frames has nothing else to carry it. */
void join_stall_jobs(struct store *store, struct stall *stall);
