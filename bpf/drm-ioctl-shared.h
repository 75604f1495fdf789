/* The records that the kernel programs and their loader share. */
#pragma once

#include <linux/types.h>

#include "common/model/probe-limits.h"

#define IOCTL_ENTRIES_MAX 8192
#define STALL_BUFFER_BYTES (1U << 20)
#define SLEEPER_BUFFER_BYTES (64U << 10) /* the largest page size */
#define DRAWING_PROCESSES_MAX 1024
#define CHANGED_PROCESSES_MAX 1024
#define STACK_DEPTH 20
#define SYMBOL_SIZE 96

struct ioctl_key {
	__u64 start_boottime_ns; /* of the process */
	__u32 pid;               /* in the daemon's PID namespace */
	__u32 device;            /* the kernel's dev_t: major << 20 | minor */
	__u32 number;
	__u32 unused;
};

/* Kept with the totals, because a short-lived process is gone from /proc by the next sample. */
struct ioctl_caller {
	__u32 uid;
	char name[16];
	__u32 unused;
};

/* The number of calls is the sum of the histogram. */
struct ioctl_value {
	__u64 total_ns;
	__u64 max_ns;
	__u64 idle_count; /* of the calls, those that were idle waits */
	__u64 histogram[LATENCY_BUCKETS];
	struct ioctl_caller caller;
};

struct gpu_file {
	__u32 pid; /* in the daemon's PID namespace */
	__u32 fd;
	__u32 device; /* the kernel's dev_t: major << 20 | minor */
};

struct thread_list {
	__u32 own_tids[DRAWING_THREADS_MAX]; /* 0 where there is none */
};

struct stack_addresses {
	__u64 frames[STACK_DEPTH]; /* innermost first, up to a 0 */
};

/* A thread that is inside an ioctl, on a cache line of its own. */
struct watched {
	__u64 entered_ns; /* 0: nothing to watch */
	__u32 tid;
} __attribute__((aligned(64)));

enum stall_origin {
	STALL_IOCTL,
	STALL_FENCE, /* the key has no device, and its number is an enum fence_wait */
};

enum fence_wait {
	FENCE_WAIT,
	FENCE_DMA_BUF_POLL,
	FENCE_SYNC_FILE_POLL,
	FENCE_WAITS
};

struct stall_event {
	struct ioctl_key key;
	struct ioctl_caller caller;
	__u64 start_ns, end_ns, busy_ns, cpu_ns;
	__u32 calls;
	__u32 tid;     /* in the daemon's PID namespace */
	__u32 own_tid; /* in the thread's own PID namespace */
	__u32 origin;
	char thread_name[16];
	struct thread_list waiters;
	struct stack_addresses stack;
};
