/* Keeps each thread's stack of open regions, and sends them at a limited rate. */
#include "shim-core/regions.h"

#include <string.h>

#include "common/util/clock.h"
#include "shim-core/backlog.h"
#include "shim-core/frames.h"
#include "shim-core/link.h"
#include "shim-core/sandbox.h"
#include "shim-core/shim.h"

/* Regions are rate limited, as they share the ring with frames. Long ones have their own budget. */
#define GAP_NS (100 * NS_PER_US)
#define BURST 512
#define LONG_REGION_NS NS_PER_MS

static _Thread_local struct {
	struct open_region stack[REGION_DEPTH_MAX];
	unsigned int too_deep[ORIGINS];
	bool has_registered;
} thread;

static _Atomic uint64_t due_ns[2], last_number;
static _Atomic uint32_t dropped;

/* A hitch can name the open regions of a thread that it waited for, which sends no frames. */
static struct region_thread registry[REGION_THREADS_MAX];

static void unregister_thread(void *unused)
{
	for (struct region_thread *entry = registry; entry < registry + REGION_THREADS_MAX; entry++)
		atomic_compare_exchange_strong(&entry->tid, &(uint32_t){ own_thread_id() }, 0);
}

AT_THREAD_EXIT(unregister_thread)

static RARE_CODE void register_thread(void)
{
	thread.has_registered = true;
	if (!call_at_thread_exit())
		return;
	for (struct region_thread *entry = registry; entry < registry + REGION_THREADS_MAX;
	     entry++) {
		if (!atomic_compare_exchange_strong(&entry->tid, &(uint32_t){ 0 }, own_thread_id()))
			continue;
		entry->count_address = (uintptr_t)&core_thread.open_regions;
		entry->regions_address = (uintptr_t)thread.stack;
		return;
	}
}

static void forget_parent(void)
{
	for (struct region_thread *entry = registry; entry < registry + REGION_THREADS_MAX; entry++)
		if (entry->tid)
			entry->tid = 0;
	thread.has_registered = false;
}

AFTER_FORK(forget_parent)

__attribute__((constructor)) static void publish_registry(void)
{
	link_region_threads = registry;
}

static bool may_send(uint64_t length_ns, uint64_t now_ns)
{
	_Atomic uint64_t *due = &due_ns[length_ns >= LONG_REGION_NS];
	uint64_t before_ns = atomic_load_explicit(due, memory_order_relaxed);

	if (before_ns >= now_ns + BURST * GAP_NS)
		return false;
	atomic_store_explicit(due, MAX(before_ns, now_ns) + GAP_NS, memory_order_relaxed);
	return true;
}

static void send_region(const struct open_region *region, enum region_kind kind, unsigned int depth,
			uint64_t end_ns)
{
	struct shim_region record = {
		.header = RECORD_HEADER(RECORD_REGION, record),
		.number = ++last_number,
		.start_ns = region->start_ns,
		.end_ns = end_ns,
		.tid = own_thread_id(),
		.kind = kind,
		.depth = (uint16_t)depth,
		.dropped = atomic_exchange(&dropped, 0),
	};

	memcpy(record.name, region->name, sizeof(region->name));
	backlog_add(&record);
}

static void finish(const struct open_region *region, enum region_kind kind, unsigned int depth,
		   uint64_t end_ns)
{
	if (may_send(end_ns - region->start_ns, end_ns))
		send_region(region, kind, depth, end_ns);
	else
		dropped++;
}

static struct open_region named(enum origin origin, const char *name, size_t length)
{
	struct open_region region = { monotonic_ns(), origin, .name = "" };

	length = name ? strnlen(name, MIN(length, (size_t)REGION_NAME_SIZE)) : 0;
	/* A name that is too long is cut between characters. */
	if (length == REGION_NAME_SIZE)
		while (--length > REGION_NAME_SIZE - 4 && (name[length] & 0xC0) == 0x80)
			;
	if (length > 0)
		memcpy(region.name, name, length);
	return region;
}

void region_begin(enum origin origin, const char *name, size_t length)
{
	if (!sandbox->allows_clock())
		return;
	if (!thread.has_registered)
		register_thread();
	if (core_thread.open_regions < REGION_DEPTH_MAX && !thread.too_deep[origin]) {
		thread.stack[core_thread.open_regions++] = named(origin, name, length);
	} else {
		thread.too_deep[origin]++;
		dropped++;
	}
}

void region_end(enum origin origin)
{
	unsigned int above = core_thread.open_regions;

	if (thread.too_deep[origin]) {
		thread.too_deep[origin]--;
		return;
	}
	while (above > 0 && thread.stack[above - 1].origin != origin)
		above--;
	if (above == 0 || !sandbox->allows_clock())
		return;
	finish(&thread.stack[above - 1], REGION_ENDED, above - 1, monotonic_ns());
	memmove(&thread.stack[above - 1], &thread.stack[above],
		(core_thread.open_regions-- - above) * sizeof(*thread.stack));
}

void region_mark(const char *name)
{
	struct open_region marker;

	if (!sandbox->allows_clock())
		return;
	marker = named(FROM_HEADER, name, SIZE_MAX);
	finish(&marker, REGION_MARKER, core_thread.open_regions, marker.start_ns);
}

size_t regions_open(const struct open_region **ret)
{
	*ret = thread.stack;
	return core_thread.open_regions;
}

void regions_send_open(const struct shim_frame *frame)
{
	for (unsigned int i = 0; i < core_thread.open_regions; i++) {
		const struct open_region *region = &thread.stack[i];
		uint64_t length_ns = frame->end_ns - MAX(region->start_ns, frame->start_ns);

		if (length_ns >= LONG_REGION_NS && may_send(length_ns, frame->end_ns))
			send_region(region, REGION_OPEN, i, frame->end_ns);
	}
}
