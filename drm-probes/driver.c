#include "drm-probes/driver.h"

#include <string.h>

static const struct gpu_driver *const drivers[] = { &amdgpu_driver };

static const struct gpu_driver fallback = { .name = "hwmon", .read = hwmon_read };

const struct gpu_driver *gpu_driver_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(drivers); i++)
		if (strcmp(drivers[i]->name, name) == 0)
			return drivers[i];
	return &fallback;
}
