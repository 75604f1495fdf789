/* Looks for the vendors' drivers in the kernel's list of character devices. */
#include "drm-probes/vendor-nodes.h"

#include "common/util/text.h"

bool vendor_driver_is_loaded(const struct rootfs *root)
{
	char devices[4096];

	rootfs_read(root, devices, sizeof(devices), "proc/devices");
	return text_matches(devices, "* @(nvidia|nvidia-frontend|nvidia-uvm|kfd)\n*");
}
