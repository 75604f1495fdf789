/* Brings a slow frame and the driver stalls of its process together, whichever comes first. */
#pragma once

#include "daemon/store.h"

/* Explains and stores a hitch. Its frame must be the newest in the process's ring. */
void join_hitch(struct store *store, const struct process *process, const struct frame *frame,
		uint64_t median_ns);

/* Stores a stall, and lists it in the known hitches that it overlaps. */
void join_stall(struct store *store, const struct stall *stall);
