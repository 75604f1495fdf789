#include "gl-shim/backlog.h"

static struct slot {
	_Atomic uint64_t stamp; /* the position of the frame in it plus one; 0 while it changes */
	struct shim_frame frame;
} slots[BACKLOG_FRAMES];

static _Atomic uint64_t next_position;
static uint64_t first_position;

void backlog_add(const struct shim_frame *frame)
{
	uint64_t position = atomic_fetch_add_explicit(&next_position, 1, memory_order_relaxed);
	struct slot *slot = &slots[position % BACKLOG_FRAMES];

	atomic_store_explicit(&slot->stamp, 0, memory_order_relaxed);
	atomic_thread_fence(memory_order_release);
	slot->frame = *frame;
	atomic_store_explicit(&slot->stamp, position + 1, memory_order_release);
}

bool backlog_next(uint64_t *cursor, struct shim_frame *ret)
{
	uint64_t end = atomic_load_explicit(&next_position, memory_order_relaxed);
	const struct slot *slot;

	if (*cursor < first_position)
		*cursor = first_position;
	if (end - *cursor > BACKLOG_FRAMES)
		*cursor = end - BACKLOG_FRAMES;
	slot = &slots[*cursor % BACKLOG_FRAMES];
	if (atomic_load_explicit(&slot->stamp, memory_order_acquire) != *cursor + 1)
		return false;
	*ret = slot->frame;
	atomic_thread_fence(memory_order_acquire);
	if (atomic_load_explicit(&slot->stamp, memory_order_relaxed) != *cursor + 1)
		return false;
	++*cursor;
	return true;
}

void backlog_clear(void)
{
	first_position = next_position;
}
