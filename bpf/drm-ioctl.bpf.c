/* Times every call of drm_ioctl(). Programs that make none never run any of this. */
#include "bpf/ioctls.bpf.h"

#define DRM_IOCTL_TYPE 'd'

char LICENSE[] SEC("license") = "Dual MIT/GPL";

static __always_inline bool is_drm_command(unsigned int command)
{
	return (command >> 8 & 0xFF) == DRM_IOCTL_TYPE;
}

static __always_inline int enter(struct file *file, unsigned int command)
{
	struct task_struct *task = bpf_get_current_task_btf();
	struct thread *thread = is_drm_command(command) ? get_thread(task) : NULL;

	if (thread && begin_ioctl(thread, file, file->f_inode->i_rdev, command & 0xFF)) {
		watch_entry(thread);
		start_watch(WATCH_LONG_NS);
	}
	return 0;
}

static __always_inline int leave(unsigned int command, bool is_compat)
{
	struct thread *thread;

	if (!is_drm_command(command))
		return 0;
	thread = bpf_task_storage_get(&threads, bpf_get_current_task_btf(), NULL, 0);
	/* It went on to drm_ioctl(), which has counted it. */
	if (is_compat && (!thread || !thread->entered_ns))
		return 0;
	if (thread)
		end_ioctl(thread);
	else
		__sync_fetch_and_add(&lost_calls, 1);
	return 0;
}

SEC("fentry/drm_ioctl")
int BPF_PROG(drm_ioctl_enter, struct file *file, unsigned int command)
{
	return enter(file, command);
}

SEC("fexit/drm_ioctl")
int BPF_PROG(drm_ioctl_exit, struct file *file, unsigned int command)
{
	return leave(command, false);
}

/* A few of a 32-bit caller's ioctls are converted here, and never reach drm_ioctl(). */
SEC("fentry/drm_compat_ioctl")
int BPF_PROG(compat_ioctl_enter, struct file *file, unsigned int command)
{
	return enter(file, command);
}

SEC("fexit/drm_compat_ioctl")
int BPF_PROG(compat_ioctl_exit, struct file *file, unsigned int command)
{
	return leave(command, true);
}
