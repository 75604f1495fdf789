/* What differs between drivers, and the helpers that they share. */
#pragma once

#include "drm-probes/discovery.h"

struct gpu_driver {
	const char *name; /* the DRM driver */
	/* Sets the values that it can read. Runs on the GPU's worker, only while it is awake. */
	void (*read)(const struct rootfs *root, const struct gpu_device *device,
		     double values[static GPU_METRICS]);
};

extern const struct gpu_driver amdgpu_driver;

/* Never NULL: a driver with no entry in the table gets what hwmon alone offers. */
const struct gpu_driver *gpu_driver_find(const char *name);

/* Reads the first channel of each kind that hwmon defines. */
void hwmon_read(const struct rootfs *root, const struct gpu_device *device,
		double values[static GPU_METRICS]);
