#include "drm-probes/poll.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/text.h"
#include "drm-probes/driver.h"

#define ASSUMED_AUTOSUSPEND_MS 5000
#define REST_MARGIN_MS 2000

static bool drives_display(const struct rootfs *root, const struct gpu_device *device)
{
	const char *card = device->info.card;
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, "%s/drm/%s", device->path, card);
	const struct dirent *entry;

	while (dir && card[0] && (entry = readdir(dir))) {
		char text[16];

		if (!text_after(entry->d_name, card))
			continue;
		rootfs_read(root, text, sizeof(text), "%s/drm/%s/%s/enabled", device->path, card,
			    entry->d_name);
		if (strcmp(text, "enabled") == 0)
			return true;
	}
	return false;
}

/*
 * How long to leave the GPU alone so that it can suspend, or 0 if it never would. Each sensor
 * read restarts the autosuspend timer, so the gap has to be well over the delay.
 */
static uint64_t rest_ns(const struct rootfs *root, const struct gpu_device *device)
{
	char control[16];
	double delay_ms;

	rootfs_read(root, control, sizeof(control), "%s/power/control", device->path);
	if (strcmp(control, "auto") != 0)
		return 0;
	delay_ms = rootfs_read_number(root, "%s/power/autosuspend_delay_ms", device->path);
	if (delay_ms < 0 || drives_display(root, device))
		return 0;
	delay_ms = isnan(delay_ms) ? ASSUMED_AUTOSUSPEND_MS : fmin(delay_ms, INT32_MAX);
	return (uint64_t)(2 * delay_ms + REST_MARGIN_MS) * NS_PER_MS;
}

void gpu_poll(const struct rootfs *root, const struct gpu_device *device, bool has_work,
	      uint64_t now_ns, struct gpu_sample *sample)
{
	char status[16];
	uint64_t rest = 0;

	rootfs_read(root, status, sizeof(status), "%s/power/runtime_status", device->path);
	if (text_after(status, "suspend") || strcmp(status, "resuming") == 0) {
		sample->state = GPU_ASLEEP;
		sample->read_ns = 0;
		metrics_set_unknown(sample->values, GPU_METRICS);
		return;
	}
	if (!has_work && strcmp(status, "active") == 0)
		rest = rest_ns(root, device);
	if (sample->state == GPU_IDLE && now_ns - sample->read_ns < rest)
		return;

	metrics_set_unknown(sample->values, GPU_METRICS);
	gpu_driver_find(device->info.driver)->read(root, device, sample->values);
	sample->read_ns = now_ns;
	sample->state = rest == 0 || sample->values[GPU_BUSY] > 0 ? GPU_ACTIVE : GPU_IDLE;
}
