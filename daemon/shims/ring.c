/* Creates a shim's shared ring, and copies records out of it. */
#include "daemon/shims/ring.h"

#include <sys/mman.h>

#include "common/util/fd-passing.h"
#include "common/util/macros.h"

int shim_ring_init(struct shim_ring *ring)
{
	_cleanup_close_ int fd = sealed_file_new("gpad-frames", sizeof(*ring->shared));
	void *memory;

	if (fd < 0)
		return take_fd(&fd);
	memory = mmap(NULL, sizeof(*ring->shared), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (memory == MAP_FAILED)
		return negative_errno();
	*ring = (struct shim_ring){ .shared = memory, .fd = take_fd(&fd) };
	return 0;
}

void shim_ring_done(struct shim_ring *ring)
{
	if (!ring->shared)
		return;
	munmap(take_ptr(ring->shared), sizeof(*ring->shared));
	closep(&ring->fd);
}

bool shim_ring_mark(struct shim_ring *ring)
{
	if (!ring->shared)
		return false;
	ring->end = atomic_load_explicit(&ring->shared->written, memory_order_acquire);
	if (ring->end - ring->read > SHIM_RING_SLOTS)
		ring->read = ring->end - SHIM_RING_SLOTS;
	return ring->read != ring->end;
}

/* The thread's own counters show only reads, and so miss a write or a sync that blocked it. */
static void add_disk_wait(const struct shared_ring *shared, struct shim_frame *frame)
{
	const struct disk_wait *waits = shared->disk_waits;

	for (const struct disk_wait *w = waits; w < waits + DISK_WAITS_MAX; w++)
		if (w->time_ns > frame->start_ns && w->time_ns < frame->swap_ns &&
		    w->tid == frame->tid)
			frame->usage.disk_reads = MAX(frame->usage.disk_reads, 1);
}

bool shim_ring_next(struct shim_ring *ring, union shim_record *ret)
{
	while (ring->read != ring->end) {
		uint32_t position = ring->read++, written;

		*ret = ring->shared->slots[position % SHIM_RING_SLOTS];
		/* The copy is intact unless the shim has wrapped around to this slot meanwhile. */
		atomic_thread_fence(memory_order_acquire);
		written = atomic_load_explicit(&ring->shared->written, memory_order_relaxed);
		if (written - position >= SHIM_RING_SLOTS)
			continue;
		if (ret->header.kind == RECORD_FRAME)
			add_disk_wait(ring->shared, &ret->frame);
		return true;
	}
	atomic_store_explicit(&ring->shared->read, ring->read, memory_order_relaxed);
	return false;
}
