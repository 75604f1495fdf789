/* Reads a GPU's sensors, unless that would wake it or keep it from falling asleep. */
#pragma once

#include "drm-probes/discovery.h"

/*
 * Brings a sample up to date; the first one must have unknown values. `has_work` says that
 * something passive, such as its ioctls, showed the GPU in use. This can block in the driver.
 */
void gpu_poll(const struct rootfs *root, const struct gpu_device *device, bool has_work,
	      uint64_t now_ns, struct gpu_sample *sample);
