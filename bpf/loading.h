/* What the loaders in this folder share. */
#pragma once

#include "bpf/drm-ioctl-shared.h"
#include "common/rootfs.h"
#include "common/samples.h"
#include "common/source.h"

uint32_t own_pid_namespace(const struct rootfs *root);

struct process_info process_of(uint32_t pid, uint64_t start_boottime_ns,
			       const struct ioctl_caller *caller);

/* `own_reason`, unless it is NULL, applies when the failure is not one that all probes have. */
void explain_load_failure(const struct rootfs *root, int r, const char *own_reason,
			  struct source_status *status);
