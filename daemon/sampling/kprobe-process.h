/*
 * The process that holds the kprobes on vendors' drivers. A module can be loaded at any time, and
 * probing it takes a capability that the daemon must not keep. The process reads nothing from it.
 */
#pragma once

#include "bpf/drm-ioctl.h"
#include "bpf/vendors/kprobes.h"

struct kprobe_process {
	pid_t pid; /* 0 if there is none */
	int socket;
	bool has_reported;
	struct kprobes_report report; /* the latest */
};

/* Call it with privileges, and before there are threads. A failure is in the report. */
void kprobe_process_start(struct kprobe_process *process, const struct rootfs *root,
			  const struct ioctl_probe *probe);
void kprobe_process_stop(struct kprobe_process *process);

/* Updates the report. The first call waits until the drivers that are there have been probed. */
void kprobe_process_read(struct kprobe_process *process);

/* Says what the report's error leaves out, and what would fix that. */
void kprobe_process_explain(const struct kprobe_process *process, char *text, size_t size);
