/* The daemon's end of a shim's ring. The shim can write anything to it, at any time. */
#pragma once

#include <stdbool.h>

#include "common/protocol/shim.h"

/* Starts zeroed. The cursors are kept here, where the shim cannot change them. */
struct shim_ring {
	struct shared_ring *shared;
	int fd; /* its sealed file, for the shim and a stack sampler; valid while `shared` is */
	uint32_t read, end;
};

int shim_ring_init(struct shim_ring *ring);
void shim_ring_done(struct shim_ring *ring);

/* Notes how far the shim has written. Returns whether there is anything new. */
bool shim_ring_mark(struct shim_ring *ring);

/* Copies out the next record before the mark, and skips those that were overwritten. */
bool shim_ring_next(struct shim_ring *ring, union shim_record *ret);
