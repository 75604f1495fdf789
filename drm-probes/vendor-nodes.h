/* NVIDIA's and ROCm's own device nodes, with the majors that the kernel probes give them. */
#pragma once

#include <sys/sysmacros.h>

#include "common/model/probe-limits.h"
#include "common/util/rootfs.h"

/* The minors below it are GPUs, and the one above is /dev/nvidiactl. */
#define NVIDIA_MODESET_MINOR 254

static inline bool is_vendor_node(dev_t node)
{
	return major(node) == NVIDIA_MAJOR || major(node) == UVM_MAJOR || major(node) == KFD_MAJOR;
}

/* Whether it serves all of its driver's GPUs. */
static inline bool vendor_node_is_shared(dev_t node)
{
	return major(node) != NVIDIA_MAJOR || minor(node) >= NVIDIA_MODESET_MINOR;
}

/* As a GPU names its driver. */
static inline const char *vendor_node_driver(dev_t node)
{
	return major(node) == KFD_MAJOR ? "amdgpu" : "nvidia";
}

/* Whether any driver has registered such nodes. */
bool vendor_driver_is_loaded(const struct rootfs *root);
