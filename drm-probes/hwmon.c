/* The sensors that the hwmon interface gives the same meaning in every driver. */
#include <math.h>

#include "common/text.h"
#include "drm-probes/driver.h"

/* The first file that can be read wins. */
static const struct {
	enum gpu_metric metric;
	const char *file;
	double per_unit;
} sensors[] = {
	{ GPU_CLOCK, "freq1_input", 1e6 },       { GPU_MEMORY_CLOCK, "freq2_input", 1e6 },
	{ GPU_POWER, "power1_average", 1e6 },    { GPU_POWER, "power1_input", 1e6 },
	{ GPU_POWER_CAP, "power1_cap", 1e6 },    { GPU_FAN, "fan1_input", 1 },
	{ GPU_TEMPERATURE, "temp1_input", 1e3 },
};

/* Drivers pass on all ones, or 0 degrees, from firmware that lacks the sensor. */
static bool is_reading(enum gpu_metric metric, double raw)
{
	if (raw == UINT32_MAX)
		return false;
	if (metric == GPU_TEMPERATURE)
		return raw != 0 && fabs(raw) < 250e3;
	return metric == GPU_POWER_CAP ? raw > 0 : raw >= 0;
}

void hwmon_read(const struct rootfs *root, const struct gpu_device *device,
		double values[static GPU_METRICS])
{
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, "%s/hwmon", device->path);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		if (!text_after(entry->d_name, "hwmon"))
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(sensors); i++) {
			enum gpu_metric metric = sensors[i].metric;
			double raw;

			if (!isnan(values[metric]))
				continue;
			raw = rootfs_read_number(root, "%s/hwmon/%s/%s", device->path,
						 entry->d_name, sensors[i].file);
			if (is_reading(metric, raw))
				values[metric] = raw / sensors[i].per_unit;
		}
	}
}
