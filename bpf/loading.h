/* What the loaders in this folder share. */
#pragma once

#include <bpf/libbpf.h>
#include <sys/sysmacros.h>

#include "bpf/drm-ioctl-shared.h"
#include "common/model/samples.h"
#include "common/util/rootfs.h"

#define KPROBE_PMU "sys/bus/event_source/devices/kprobe"
#define BATCH_ENTRIES 64 /* read from a map at once */

static inline dev_t user_dev(uint32_t kernel_dev)
{
	return makedev(kernel_dev >> KERNEL_MINOR_BITS, kernel_dev & KERNEL_MINOR_MASK);
}

uint32_t own_pid_namespace(const struct rootfs *root);

struct process_info process_of(uint32_t pid, uint64_t start_boottime_ns,
			       const struct ioctl_caller *caller);

/* Returns whether the entry is to stay in the map. */
typedef bool map_entry_fn(const void *key, const void *value, void *userdata);

/* Visits each entry of a hash map. */
int walk_map(const struct bpf_map *map, map_entry_fn *visit, void *userdata);

/* The kernel skips a probe while another task is preempted inside it on the same CPU. */
uint64_t skipped_runs(const struct bpf_program *program);

/* Returns a descriptor whose reads run an iterator program, or -1 with errno set. */
int open_iterator(const struct bpf_program *program, union bpf_iter_link_info *target);

/* The same as a stream, or NULL with errno set. */
FILE *open_records(const struct bpf_program *program, union bpf_iter_link_info *target);

/* Returns false at the end, and after an error. */
bool read_record(FILE *records, void *ret, size_t size);

/* For a failure whose cause is not known. It takes the error's text. */
#define REFUSAL_FORMAT "the kernel refused the probes (%s): gpad --verbose shows its reasons"

/* Why no probe at all can load, and what would fix that. NULL if some may. */
const char *bpf_unsupported_reason(const struct rootfs *root);

/* Whether the kernel lets this process look a module's types up. */
bool may_probe_modules(void);
