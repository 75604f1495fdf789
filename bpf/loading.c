#include "bpf/loading.h"

#include <string.h>

#include "common/clock.h"
#include "common/text.h"

uint32_t own_pid_namespace(const struct rootfs *root)
{
	return (uint32_t)rootfs_inode(root, "proc/self/ns/pid");
}

struct process_info process_of(uint32_t pid, uint64_t start_boottime_ns,
			       const struct ioctl_caller *caller)
{
	struct process_info process = {
		.id = { (pid_t)pid, start_boottime_ns / ns_per_tick() },
		.uid = caller->uid,
	};

	text_copy(process.name, sizeof(process.name), caller->name);
	return process;
}

void explain_load_failure(const struct rootfs *root, int r, const char *own_reason,
			  struct source_status *status)
{
	const char *reason = own_reason;

	if (r == -EPERM || r == -EACCES)
		reason = geteuid() != 0
				 ? "needs CAP_BPF and CAP_SYS_ADMIN: run the service or use sudo"
				 : "needs CAP_BPF and CAP_SYS_ADMIN, which root lacks or may not "
				   "use here: run outside the container, or without lockdown";
	else if (!rootfs_inode(root, "sys/kernel/btf/vmlinux"))
		reason = "the kernel has no BTF: use one built with CONFIG_DEBUG_INFO_BTF";

	if (reason)
		source_set(status, SOURCE_UNAVAILABLE, "%s", reason);
	else
		source_set(status, SOURCE_UNAVAILABLE,
			   "the kernel refused the probes (%s): gpad --verbose shows its reasons",
			   strerror(-r));
}
