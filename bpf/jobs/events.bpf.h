/* The buffer that carries jobs, vblanks and flips to the daemon, and what their probes share. */
#pragma once

#include "bpf/jobs/records.h"
#include "bpf/stalls.bpf.h"

/* The daemon reads the buffer with each sample and each frame, and is woken only as it fills. */
#define WAKE_UP_BYTES (JOB_BUFFER_BYTES / 8)

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct kobject {
	const char *name;
};

/* libbpf ignores what follows three underscores. The Vulkan layer has a struct device too. */
struct device___kernel {
	struct kobject kobj;
};

#pragma clang attribute pop

/* NOLINTBEGIN(misc-definitions-in-headers) */
__u64 lost_job_events __weak;
bool has_job_events __weak; /* until then the daemon does not map the buffer */

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, JOB_BUFFER_BYTES);
} job_events __weak SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline void send_event(void *event, __u64 size)
{
	__u64 used = bpf_ringbuf_query(&job_events, BPF_RB_AVAIL_DATA);
	bool wakes = used % WAKE_UP_BYTES + size + BPF_RINGBUF_HDR_SZ >= WAKE_UP_BYTES;

	if (!has_job_events)
		has_job_events = true;
	if (bpf_ringbuf_output(&job_events, event, size,
			       wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) != 0)
		__sync_fetch_and_add(&lost_job_events, 1);
}

/* All processes outside the daemon's PID namespace count as one, and so do the kernel's threads. */
static __always_inline struct event_process identify(const struct thread *thread)
{
	struct event_process process = { .is_kernel = is_kernel_thread() };

	if (thread && thread->pid && !process.is_kernel) {
		process.pid = thread->pid;
		process.start_boottime_ns = thread->start_boottime_ns;
	}
	return process;
}

static __always_inline void read_device_name(char name[static DEVICE_NAME_SIZE],
					     const struct device___kernel *device)
{
	bpf_probe_read_kernel_str(name, DEVICE_NAME_SIZE, BPF_CORE_READ(device, kobj.name));
}
