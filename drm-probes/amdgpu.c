#include <math.h>
#include <string.h>

#include "common/text.h"
#include "drm-probes/driver.h"

struct clock_levels {
	double current_mhz, highest_mhz;
};

/* Rows read "1: 789Mhz *". They are not always in order, and there may be no star. */
static struct clock_levels read_levels(const struct rootfs *root, const struct gpu_device *device,
				       const char *file)
{
	struct clock_levels levels = { NAN, NAN };
	char text[1024], *rest = text;
	const char *row;

	rootfs_read(root, text, sizeof(text), "%s/%s", device->path, file);
	while ((row = strsep(&rest, "\n"))) {
		const char *colon = strchr(row, ':');
		uint64_t mhz;

		if (!colon || parse_fields(colon + 1, &mhz, 1) != 1)
			continue;
		levels.highest_mhz = fmax(levels.highest_mhz, (double)mhz);
		if (strchr(colon, '*'))
			levels.current_mhz = (double)mhz;
	}
	return levels;
}

static void amdgpu_read(const struct rootfs *root, const struct gpu_device *device,
			double values[static GPU_METRICS])
{
	double busy = rootfs_read_number(root, "%s/gpu_busy_percent", device->path);
	struct clock_levels core = read_levels(root, device, "pp_dpm_sclk");

	if (busy >= 0 && busy <= 100)
		values[GPU_BUSY] = busy;
	values[GPU_CLOCK_MAX] = core.highest_mhz;
	values[GPU_VRAM_USED] = rootfs_read_number(root, "%s/mem_info_vram_used", device->path);
	values[GPU_VRAM_TOTAL] = rootfs_read_number(root, "%s/mem_info_vram_total", device->path);

	/* hwmon has the effective clocks. The starred level is nominal, but APUs have no other. */
	hwmon_read(root, device, values);
	if (isnan(values[GPU_CLOCK]))
		values[GPU_CLOCK] = core.current_mhz;
	if (isnan(values[GPU_MEMORY_CLOCK]))
		values[GPU_MEMORY_CLOCK] = read_levels(root, device, "pp_dpm_mclk").current_mhz;
}

const struct gpu_driver amdgpu_driver = { .name = "amdgpu", .read = amdgpu_read };
