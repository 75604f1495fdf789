/* The records that the kernel programs and their loader share. */
#pragma once

#include <linux/types.h>

#include "common/latency.h"

#define IOCTL_ENTRIES_MAX 8192
#define STALL_BUFFER_BYTES (512U << 10)

struct ioctl_key {
	__u64 start_boottime_ns; /* of the process */
	__u32 pid;               /* in the daemon's PID namespace */
	__u32 device;            /* the kernel's dev_t: major << 20 | minor */
	__u32 number;
	__u32 unused;
};

/* Kept with the figures, because a short-lived process is gone from /proc by the next sample. */
struct ioctl_caller {
	__u32 uid;
	char name[16];
	__u32 unused;
};

/* The number of calls is the sum of the histogram. */
struct ioctl_value {
	__u64 total_ns;
	__u64 max_ns;
	__u64 histogram[LATENCY_BUCKETS];
	struct ioctl_caller caller;
};

struct stall_event {
	struct ioctl_key key;
	struct ioctl_caller caller;
	__u64 start_ns, end_ns, busy_ns, cpu_ns;
	__u32 calls;
	__u32 tid;     /* in the daemon's PID namespace */
	__u32 own_tid; /* in the thread's own */
	__u32 unused;
};
