/* Gives each thread a block of counters, and sums the blocks at a swap. */
#include "gl-shim/calls/counters.h"

#include "common/util/clock.h"
#include "common/util/macros.h"
#include "shim-core/sandbox.h"

#define THREADS_MAX 256
/* A thread that has not swapped for this long counts as a helper of the others. */
#define HELPER_AFTER_NS (2 * NS_PER_S)

/* These are not thread-local, because a loader thread's counts must outlive the thread. */
static struct counter_block {
	_Alignas(64) struct thread_counts counts;
	_Atomic uint64_t swap_ns;
	atomic_flag has_thread;
	atomic_flag busy; /* a try-lock for `taken` */
	uint64_t taken[THREAD_COUNTERS];
} blocks[THREADS_MAX];

static SWAP_DATA _Atomic unsigned int blocks_used;

_Thread_local struct shim_thread shim_thread;
static _Thread_local struct counter_block *own;
static _Thread_local struct thread_counts sink;

static void detach(void *unused)
{
	counts_use(NULL);
	own->swap_ns = 0;
	unclaim(&take_ptr(own)->has_thread);
}

AT_THREAD_EXIT(detach)

/* Threads beyond the limit share the last block, where they can lose each other's counts. */
void counts_attach(void)
{
	unsigned int i = 0, used = blocks_used;

	while (i < THREADS_MAX - 1 && !try_claim(&blocks[i].has_thread))
		i++;
	while (used <= i && !atomic_compare_exchange_weak(&blocks_used, &used, i + 1))
		;
	own = &blocks[i];
	counts_use(&own->counts);
	/* Under a seccomp filter the block stays taken, since pthread_once() calls futex. */
	SYSTEM_CALLS_OR_RETURN();
	call_at_thread_exit();
}

bool counts_exist(void)
{
	return blocks_used > 0;
}

SWAP_CODE struct thread_counts *counts_mute(void)
{
	struct thread_counts *before = shim_thread.counts;

	counts_use(&sink);
	return before;
}

SWAP_CODE bool counts_are_muted(void)
{
	return shim_thread.counts == &sink;
}

static void collect_from(struct counter_block *block, uint64_t sums[static THREAD_COUNTERS])
{
	for (size_t i = 0; i < THREAD_COUNTERS; i++) {
		uint64_t count = atomic_load_explicit(&block->counts.of[i], memory_order_relaxed);

		/* On i386, a count that another thread is carrying over can read too low. */
		if (count > block->taken[i]) {
			sums[i] += count - block->taken[i];
			block->taken[i] = count;
		}
	}
}

static void derive(const uint64_t n[static THREAD_COUNTERS], struct frame_counts *ret)
{
	uint64_t counts[FRAME_COUNTERS] = {
		[COUNT_DRAWS] = n[CALL_DRAW] + n[CALL_INDEXED_DRAW],
		[COUNT_INDEXED_DRAWS] = n[CALL_INDEXED_DRAW],
		[COUNT_UNSIZED_DRAWS] = n[UNSIZED_DRAWS],
		[COUNT_CLEARS] = n[CALL_CLEAR],
		[COUNT_ERROR_GETS] = n[CALL_ERROR_GET],
		[COUNT_STATE_CHANGES] = n[CALL_STATE] + n[CALL_BIND_TEXTURE] + n[CALL_BIND_BUFFER] +
					n[CALL_USE_PROGRAM],
		[COUNT_BIND_TEXTURES] = n[CALL_BIND_TEXTURE],
		[COUNT_BIND_BUFFERS] = n[CALL_BIND_BUFFER],
		[COUNT_USE_PROGRAMS] = n[CALL_USE_PROGRAM],
		[COUNT_BUFFER_CREATIONS] = n[NEW_BUFFERS],
		[COUNT_COMPILES] = n[CALL_COMPILE],
		[COUNT_LINKS] = n[CALL_LINK] + n[EXTRA_LINKS],
		[COUNT_DISPATCHES] = n[CALL_DISPATCH],
		[COUNT_VERTICES] = n[ARRAY_VERTICES] + n[INDEXED_VERTICES] + n[CALL_VERTEX],
		[COUNT_INDEXED_VERTICES] = n[INDEXED_VERTICES],
		[COUNT_UPLOAD_BYTES] = n[UPLOAD_BYTES],
	};

	for (size_t kind = 0; kind < CALL_KINDS; kind++)
		counts[COUNT_CALLS] += n[kind];
	for (enum frame_counter counter = 0; counter < FRAME_COUNTERS; counter++)
		frame_counts_set(ret, counter, counts[counter]);
}

SWAP_CODE void counts_collect(uint64_t now_ns, struct shim_frame *frame)
{
	uint64_t sums[THREAD_COUNTERS] = { 0 };

	atomic_store_explicit(&own->swap_ns, now_ns, memory_order_relaxed);
	for (struct counter_block *block = blocks, *end = blocks + blocks_used; block < end;
	     block++) {
		uint64_t swap_ns = atomic_load_explicit(&block->swap_ns, memory_order_relaxed);

		if ((block != own && swap_ns && swap_ns + HELPER_AFTER_NS > now_ns) ||
		    !try_claim(&block->busy))
			continue;
		collect_from(block, sums);
		unclaim(&block->busy);
	}
	derive(sums, &frame->counts);
	frame->extras.read_backs = (uint16_t)MIN(sums[READ_BACKS], UINT16_MAX);
}

/* The parent's calls are the parent's to report, and its other threads are gone. */
static void forget_parent(void)
{
	for (struct counter_block *block = blocks; block < blocks + blocks_used; block++)
		*block = (struct counter_block){ 0 };
	if (own)
		try_claim(&own->has_thread);
}

AFTER_FORK(forget_parent)
