/* Finds DRM devices in sysfs. It opens no device node, and reads nothing that wakes a GPU. */
#pragma once

#include "common/rootfs.h"
#include "common/samples.h"

#define GPU_NODES_MAX 4
#define GPU_PATH_SIZE 64

struct gpu_device {
	struct gpu_info info;
	char path[GPU_PATH_SIZE]; /* of the device behind the DRM nodes, under the root */
	uint64_t inode;           /* of that path: what a card and its render node share */
	dev_t nodes[GPU_NODES_MAX];
	size_t node_count;
};

/* Fills at most GPUS_MAX devices, in card order. Returns how many, or a negative errno. */
int gpu_discover(const struct rootfs *root, struct gpu_device *devices);

/* A number that changes when DRM nodes come or go. Far cheaper than gpu_discover(). */
uint64_t gpu_nodes_signature(const struct rootfs *root);
