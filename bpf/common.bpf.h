/* What both kernel programs need. They are linked into one object, so the variables are weak. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/gpu-files-shared.h"
#include "bpf/kernel-types.bpf.h"

#define PID_NAMESPACE_DEPTH 32

/* NOLINTBEGIN(misc-definitions-in-headers) */
const volatile __u32 daemon_pid_namespace __weak;
const volatile __u32 daemon_pid __weak;

__u64 changed_count __weak, lost_changes __weak;

/* The pids whose GPU files may have changed since the daemon last emptied this. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, CHANGED_PROCESSES_MAX);
	__type(key, __u32);
	__type(value, __u32);
} changed __weak SEC(".maps");
/* NOLINTEND(misc-definitions-in-headers) */

static __always_inline struct upid *id_at_level(struct pid *pid, __u64 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

static __always_inline __u32 number_at_level(struct pid *pid, __u64 level)
{
	struct upid *id = id_at_level(pid, level);

	return BPF_CORE_READ(id, nr);
}

/* 0 for a task outside the daemon's PID namespace. */
static __always_inline __u32 number_for_daemon(struct pid *pid)
{
	__u32 depth = BPF_CORE_READ(pid, level);

	for (__u32 level = 0; level <= PID_NAMESPACE_DEPTH && level <= depth; level++) {
		struct upid *id = id_at_level(pid, level);

		if (BPF_CORE_READ(id, ns, ns.inum) == daemon_pid_namespace)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

static __always_inline __u32 process_for_daemon(struct task_struct *task)
{
	return number_for_daemon(BPF_CORE_READ(task, group_leader, thread_pid));
}

static __always_inline void note_change(__u32 pid)
{
	if (!pid || pid == daemon_pid)
		return;
	if (bpf_map_update_elem(&changed, &pid, &pid, BPF_ANY) != 0)
		__sync_fetch_and_add(&lost_changes, 1);
	__sync_fetch_and_add(&changed_count, 1);
}
