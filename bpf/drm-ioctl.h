/* Loads the DRM probes, and reads their stalls and totals. Only loading is privileged. */
#pragma once

#include "bpf/features.h"
#include "common/model/events.h"
#include "common/model/source.h"
#include "common/util/rootfs.h"

struct ioctl_probe;

/* An ioctl as the kernel knows it. What the number means depends on the device's driver. */
struct ioctl_target {
	dev_t device;
	uint32_t number;
};

/* An ioctl's label is left for the callee to fill in. */
typedef void ioctl_stall_fn(struct stall *stall, struct ioctl_target target, void *userdata);

/* Returns whether the kernel should go on keeping this entry. */
typedef bool ioctl_totals_fn(const struct process_info *process, struct ioctl_target target,
			     const struct ioctl_totals *totals, uint64_t idle_count,
			     void *userdata);

struct ioctl_probe_options {
	uint64_t stall_threshold_ns;
	bool verbose; /* let libbpf explain itself on standard error */
	ioctl_stall_fn *on_stall;
	ioctl_totals_fn *on_totals;
	void *userdata;
};

struct ioctl_losses {
	uint64_t calls, stalls;
};

/* Succeeds if any useful feature loads. The status says which are missing. */
int ioctl_probe_new(const struct rootfs *root, const struct ioctl_probe_options *options,
		    struct source_status *status, struct ioctl_probe **ret);
void ioctl_probe_free(struct ioctl_probe *probe);

/* Returns false for a NULL probe. */
bool ioctl_probe_has(const struct ioctl_probe *probe, enum probe_feature feature);

static inline bool ioctl_probe_lists_files(const struct ioctl_probe *probe)
{
	return ioctl_probe_has(probe, FEATURE_CLIENTS) ||
	       ioctl_probe_has(probe, FEATURE_VENDOR_IOCTLS);
}

struct probes_bpf *ioctl_probe_skeleton(const struct ioctl_probe *probe);

/* Readable while stalls are waiting. */
int ioctl_probe_fd(const struct ioctl_probe *probe);

/* From here on, the process's stalls say which of these threads were waiting. */
void ioctl_probe_set_drawing(struct ioctl_probe *probe, pid_t pid,
			     const pid_t own_tids[static DRAWING_THREADS_MAX]);

/* Readable while a sleeping thread's kernel stack is waiting to be fetched. */
int ioctl_probe_sleepers_fd(const struct ioctl_probe *probe);
void ioctl_probe_fetch_stacks(struct ioctl_probe *probe);

/* Accepts NULL. Call it before adding frames, so that their stalls are known. */
void ioctl_probe_read_stalls(struct ioctl_probe *probe);
int ioctl_probe_read_totals(struct ioctl_probe *probe);
struct ioctl_losses ioctl_probe_losses(const struct ioctl_probe *probe);
