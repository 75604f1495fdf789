/* Tells the daemon who opens a GPU, and under which descriptors a process holds one. */
#include "bpf/common.bpf.h"
#include "common/model/probe-limits.h"

#define TYPE_BITS 0170000
#define CHARACTER_DEVICE 0020000

/* Every open of a DRM or accelerator node passes through here. */
SEC("fexit/drm_file_alloc")
int BPF_PROG(drm_file_opened)
{
	note_change(pid_in_daemon_namespace(bpf_get_current_task_btf()));
	return 0;
}

/* These two drivers get their majors when they are loaded. 0 for any other file. */
static __always_inline __u32 major_by_name(struct file *file)
{
	char name[sizeof("nvidia-uvm")] = "";

	bpf_probe_read_kernel_str(name, sizeof(name),
				  BPF_CORE_READ(file, f_path.dentry, d_name.name));
	if (bpf_strncmp(name, sizeof(name), "nvidia-uvm") == 0)
		return UVM_MAJOR;
	return bpf_strncmp(name, sizeof(name), "kfd") == 0 ? KFD_MAJOR : 0;
}

SEC("iter/task_file")
int list_gpu_files(struct bpf_iter__task_file *context)
{
	struct task_struct *task = context->task;
	struct file *file = context->file;
	struct gpu_file record;
	__u32 major;

	/* /proc/PID/fdinfo shows the leader's descriptors, should a thread have others. */
	if (!task || !file || task->pid != task->tgid)
		return 0;
	if ((file->f_inode->i_mode & TYPE_BITS) != CHARACTER_DEVICE)
		return 0;
	major = file->f_inode->i_rdev >> KERNEL_MINOR_BITS;
	if (major != DRM_MAJOR && major != ACCEL_MAJOR && major != NVIDIA_MAJOR)
		major = major_by_name(file);
	if (!major)
		return 0;
	record.device = major << KERNEL_MINOR_BITS | (file->f_inode->i_rdev & KERNEL_MINOR_MASK);
	record.fd = context->fd;
	record.pid = pid_in_daemon_namespace(task);
	if (record.pid && record.pid != daemon_pid)
		bpf_seq_write(context->meta->seq, &record, sizeof(record));
	return 0;
}
