/*
 * Tells the daemon of a thread that has been in one ioctl for long, so that it can fetch the stack
 * while the thread still sleeps. A probe on context switches would cost every program.
 */
#pragma once

#include "bpf/stalls.bpf.h"

#define WATCH_SLOTS 128
#define WATCH_PERIOD_NS 8000000
/* Longer than a wait for the refresh of a 60 Hz display. */
#define WATCH_LONG_NS 17000000
/* After a vendor's ioctl the timer goes on for this long, since only the daemon can start it. */
#define WATCH_LINGER_NS 100000000
#define CLOCK_MONOTONIC 1

struct sleep_timer {
	struct bpf_timer timer;
};

/* NOLINTBEGIN(misc-definitions-in-headers) */
const volatile bool watches_sleepers __weak;

/* By thread id. Two threads that share a slot can cost each other a stack, and no more. */
struct watched watched[WATCH_SLOTS] __weak;
bool is_watching __weak, wants_watch __weak;
__u64 watch_asked_ns __weak, watch_until_ns __weak;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct sleep_timer);
} watch __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, SLEEPER_BUFFER_BYTES);
} sleepers __weak SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static long check_slot(__u32 index, const __u64 *now_ns)
{
	struct watched *slot = &watched[index % WATCH_SLOTS];
	__u64 entered_ns = slot->entered_ns;

	if (entered_ns && entered_ns + WATCH_LONG_NS > *now_ns) {
		is_watching = true;
	} else if (entered_ns) {
		slot->entered_ns = 0;
		bpf_ringbuf_output(&sleepers, &slot->tid, sizeof(slot->tid), 0);
	}
	return 0;
}

/* It runs only while some ioctl is under way, so an idle machine stays asleep. */
static int on_watch_timer(void *map, __u32 *key, struct sleep_timer *value)
{
	__u64 now_ns = bpf_ktime_get_ns();

	is_watching = now_ns < watch_until_ns;
	bpf_loop(WATCH_SLOTS, check_slot, &now_ns, 0);
	if (is_watching)
		bpf_timer_start(&value->timer, WATCH_PERIOD_NS, 0);
	return 0;
}

static __always_inline void watch_entry(const struct thread *thread)
{
	struct watched *slot = &watched[thread->tid % WATCH_SLOTS];

	slot->tid = thread->tid;
	slot->entered_ns = thread->entered_ns;
}

static __always_inline void start_watch(__u64 delay_ns)
{
	__u32 key = 0;
	struct sleep_timer *value = is_watching ? NULL : bpf_map_lookup_elem(&watch, &key);

	if (!value)
		return;
	is_watching = true;
	bpf_timer_init(&value->timer, &watch, CLOCK_MONOTONIC);
	bpf_timer_set_callback(&value->timer, on_watch_timer);
	if (bpf_timer_start(&value->timer, delay_ns, 0) != 0)
		is_watching = false;
}

/* A kprobe may not use a timer. The daemon's next fetch of a stack starts it. */
static __always_inline void ask_for_watch(const struct thread *thread)
{
	__u32 tid = thread->tid;

	watch_entry(thread);
	watch_until_ns = thread->entered_ns + WATCH_LINGER_NS;
	if (is_watching || thread->entered_ns < watch_asked_ns + WATCH_LINGER_NS)
		return;
	watch_asked_ns = thread->entered_ns;
	wants_watch = true;
	bpf_ringbuf_output(&sleepers, &tid, sizeof(tid), 0);
}

static __always_inline void watch_exit(const struct thread *thread)
{
	struct watched *slot = &watched[thread->tid % WATCH_SLOTS];

	if (slot->tid == thread->tid)
		slot->entered_ns = 0;
}
