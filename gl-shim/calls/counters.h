/* Each thread's running counts, which a swap turns into a frame's. */
#pragma once

#include "common/protocol/shim.h"
#include "shim-core/shim.h"

enum thread_counter {
	/* Every call is of one of these kinds, and entry.S counts it as that. */
	CALL_OTHER,
	CALL_STATE,
	CALL_BIND_TEXTURE,
	CALL_BIND_BUFFER,
	CALL_USE_PROGRAM,
	CALL_ERROR_GET,
	CALL_CLEAR,
	CALL_COMPILE,
	CALL_LINK,
	CALL_DISPATCH,
	CALL_DRAW, /* but for the indexed ones */
	CALL_INDEXED_DRAW,
	CALL_VERTEX,
	CALL_KINDS,

	/* These come from the arguments. */
	ARRAY_VERTICES = CALL_KINDS,
	INDEXED_VERTICES,
	UNSIZED_DRAWS,
	NEW_BUFFERS,
	EXTRA_LINKS,
	UPLOAD_BYTES,
	READ_BACKS,
	THREAD_COUNTERS
};

/* Only the owning thread writes these, so no count needs a locked instruction. */
struct thread_counts {
	_Atomic uint64_t of[THREAD_COUNTERS];
};

struct shim_thread {
	struct thread_counts *fast_counts; /* `counts`, or NULL to send calls the slow path */
	void *real;                   /* for a wrapper, which must read it before any other call */
	const struct slot *slot;      /* likewise, for a thunk behind shim_detour */
	struct thread_counts *counts; /* where calls go now; NULL before the thread's first */
	uint64_t were_long;           /* a bit for each function, by its number modulo 64 */
	uint64_t last_frame;          /* its number */
	uint32_t calls_to_time;       /* of the next ones, whatever they are */
	uint32_t program, pipeline;   /* the last that were put to use */
	bool is_threaded;             /* the driver has a thread that runs its calls */
	bool has_pending_work;        /* in that thread's queue, as queued-calls.c sees it */
	bool draws;                   /* it has ended a frame */
	bool in_timed_call;           /* whose inner calls are part of it */
	bool has_calls_to_send;       /* in its log */
	bool in_begin;                /* between glBegin and glEnd */
	bool in_list;                 /* any GL command of ours would go into the program's list */
};

extern _Thread_local struct shim_thread shim_thread __attribute__((visibility("hidden")));

static inline void count_add(enum thread_counter counter, uint64_t amount)
{
	_Atomic uint64_t *count = &shim_thread.counts->of[counter];

	atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + amount,
			      memory_order_relaxed);
}

static inline void counts_use(struct thread_counts *counts)
{
	shim_thread.counts = counts;
	shim_thread.fast_counts = shim_thread.calls_to_time || shim_thread.in_list ? NULL : counts;
}

/* Gives the thread its counts, before its first call. */
void counts_attach(void);

/* Whether any thread has made a call. */
bool counts_exist(void);

/*
 * Calls that an overlay or a driver makes inside a swap are not the program's. From here on they
 * are not counted, until the result is given to counts_use().
 */
struct thread_counts *counts_mute(void);
bool counts_are_muted(void);

/* Collects the new counts of this thread, and of the threads that draw no frames. */
void counts_collect(uint64_t now_ns, struct shim_frame *frame);
