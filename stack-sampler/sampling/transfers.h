/*
 * To the kernel, a stop is like a signal: a blocking read or write that has moved some of its data
 * returns that much. The thread is then made to move the rest, before it sees the result.
 */
#pragma once

#include "stack-sampler/sampling/system-calls.h"

struct transfer;

/* Returns NULL unless an interruption can be why the call has moved only `done` bytes. */
struct transfer *transfer_resume(const struct sampled_process *process,
				 const struct kernel_entry *call, uint64_t done);

/* The call that moves the next part. Returns its size, or 0 if nothing is left. */
uint64_t transfer_next(const struct transfer *transfer, uint64_t done, struct kernel_entry *ret);
