/* Identifies the current task. Programs can be linked into one object, so the variable is weak. */
#pragma once

#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "bpf/drm-ioctl-shared.h"
#include "bpf/kernel-types.bpf.h"

#define PID_NAMESPACE_DEPTH 32
/*
 * The verifier checks a global function once, not on each path that leads to it. Such a function
 * must return a number, and allow for NULL in its pointers.
 */
#define VERIFIED_ONCE __weak __noinline
#define KERNEL_THREAD_FLAG 0x00200000

const volatile __u32 daemon_pid_namespace __weak; /* NOLINT(misc-definitions-in-headers) */

static __always_inline struct upid *id_at_level(struct pid *pid, __u64 level)
{
	return (void *)pid + bpf_core_field_offset(struct pid, numbers) +
	       level * bpf_core_type_size(struct upid);
}

/* Returns 0 for a task outside the daemon's PID namespace. */
static __always_inline __u32 id_in_daemon_namespace(struct pid *pid)
{
	__u32 depth = BPF_CORE_READ(pid, level);

	for (__u32 level = 0; level <= PID_NAMESPACE_DEPTH && level <= depth; level++) {
		struct upid *id = id_at_level(pid, level);

		if (BPF_CORE_READ(id, ns, ns.inum) == daemon_pid_namespace)
			return BPF_CORE_READ(id, nr);
	}
	return 0;
}

static __always_inline __u32 pid_in_daemon_namespace(struct task_struct *task)
{
	return id_in_daemon_namespace(BPF_CORE_READ(task, group_leader, thread_pid));
}

static __always_inline __u32 tid_in_own_namespace(struct task_struct *task)
{
	struct pid *own = BPF_CORE_READ(task, thread_pid);
	struct upid *id = id_at_level(own, BPF_CORE_READ(own, level));

	return BPF_CORE_READ(id, nr);
}

static __always_inline bool is_kernel_thread(void)
{
	return bpf_get_current_task_btf()->flags & KERNEL_THREAD_FLAG;
}

static __always_inline void describe_caller(struct ioctl_caller *caller)
{
	struct task_struct *task = bpf_get_current_task_btf();

	*caller = (struct ioctl_caller){ .uid = (__u32)bpf_get_current_uid_gid() };
	BPF_CORE_READ_STR_INTO(&caller->name, task, group_leader, comm);
}
