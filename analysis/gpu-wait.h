/* Decides whether a hitch or a stall waited for the GPU, and says why the GPU was late. */
#pragma once

#include "analysis/evidence.h"
#include "analysis/job-split.h"

/* Whether the hitch has a cause in which a thread can be waiting for the GPU. */
bool hitch_may_await_gpu(const struct hitch *hitch);

/* For a hitch that has its cause. Sets its gpu_wait, if the GPU is what made it late. */
void gpu_wait_explain(struct hitch *hitch, const struct hitch_evidence *evidence,
		      struct job_list jobs);

/* A stall has no usual length, so its reason is its largest part. */
struct gpu_wait gpu_wait_of_stall(const struct stall *stall, struct job_list jobs);
