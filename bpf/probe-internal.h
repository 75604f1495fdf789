/* The loaded kernel programs, for the files in this folder. */
#pragma once

#include <bpf/bpf.h>
#include <sys/sysmacros.h>

#include "bpf/drm-ioctl-shared.h"
#include "bpf/drm-ioctl.h"
#include "bpf/probes.skel.h"

struct ioctl_probe {
	struct ioctl_probe_options options;
	uint32_t pid_namespace;
	feature_set features;
	struct probes_bpf *skeleton;
	struct ring_buffer *stalls;
	struct stacks *stacks;
	uint64_t changed_count, lost_changes; /* as last read */
};

int stacks_start(struct ioctl_probe *probe);
void stacks_free(struct stacks *stacks);

/* As in struct stall, and kept until the probe is freed. NULL: none, or the table is full. */
const char *stacks_name(struct ioctl_probe *probe, const struct stack_addresses *stack);

/* Reading the descriptor runs the program. -1 with errno set, on failure. */
static inline int open_iterator(const struct bpf_program *program, union bpf_iter_link_info *target)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = target,
		    .iter_info_len = sizeof(*target));
	_cleanup_close_ int link =
		bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);

	return link < 0 ? -1 : bpf_iter_create(link);
}

static inline dev_t user_dev(uint32_t kernel_dev)
{
	return makedev(kernel_dev >> KERNEL_MINOR_BITS,
		       kernel_dev & ((1U << KERNEL_MINOR_BITS) - 1));
}
