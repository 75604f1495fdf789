/* The loaded kernel programs, for the files in this folder. */
#pragma once

#include <sys/sysmacros.h>

#include "bpf/drm-ioctl.h"
#include "bpf/probes.skel.h"

#define KERNEL_MINOR_BITS 20

struct ioctl_probe {
	struct ioctl_probe_options options;
	struct probes_bpf *skeleton;
	struct ring_buffer *stalls;
	uint64_t changed_count, lost_changes; /* as last read */
};

static inline dev_t user_dev(uint32_t kernel_dev)
{
	return makedev(kernel_dev >> KERNEL_MINOR_BITS,
		       kernel_dev & ((1U << KERNEL_MINOR_BITS) - 1));
}
