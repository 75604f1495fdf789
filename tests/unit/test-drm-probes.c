#include <sys/sysmacros.h>

#include <amdgpu_drm.h>
#include <i915_drm.h>
#include <virtgpu_drm.h>

#include "drm-probes/ioctl-names.h"
#include "drm-probes/poll.h"
#include "tests/unit/unit.h"

#define DEVICE "sys/devices/gpu"
#define HWMON DEVICE "/hwmon/hwmon3"

/* The compiler's reading of libdrm's headers checks the generator's. */
#define assert_named(driver, macro) assert_string_equal(ioctl_name(driver, _IOC_NR(macro)), #macro)

static struct gpu_device devices[GPUS_MAX];

static void names_match_libdrm(void **state)
{
	assert_named(NULL, DRM_IOCTL_VERSION);
	assert_named("amdgpu", DRM_IOCTL_MODE_ATOMIC);
	assert_named("amdgpu", DRM_IOCTL_SYNCOBJ_TIMELINE_WAIT);
	assert_named("amdgpu", DRM_IOCTL_AMDGPU_CS);
	assert_named("amdgpu", DRM_IOCTL_AMDGPU_WAIT_FENCES);
	assert_named("i915", DRM_IOCTL_I915_GEM_EXECBUFFER2);
	assert_named("i915", DRM_IOCTL_I915_GEM_WAIT);
	assert_named("virtio_gpu", DRM_IOCTL_VIRTGPU_WAIT);
}

static void a_driver_number_means_what_its_driver_says(void **state)
{
	assert_string_equal(ioctl_name("amdgpu", 0x49), "DRM_IOCTL_AMDGPU_WAIT_CS");
	assert_string_equal(ioctl_name("xe", 0x49), "DRM_IOCTL_XE_EXEC");
	assert_string_equal(ioctl_name("panthor", 0x49), "DRM_IOCTL_PANTHOR_GROUP_SUBMIT");
	assert_string_equal(ioctl_name("nouveau", 0x81), "DRM_IOCTL_NOUVEAU_GEM_PUSHBUF");
	assert_string_equal(ioctl_name("other", 0x49), "DRM_IOCTL_0x49");
	assert_string_equal(ioctl_name(NULL, 0x49), "DRM_IOCTL_0x49");
}

static struct gpu_sample first_poll(const char *driver_link)
{
	struct gpu_sample sample = { 0 };

	put_link("sys/class/drm/card1", "../../devices/gpu/drm/card1");
	put_link(DEVICE "/drm/card1/device", "../../../gpu");
	put_link(DEVICE "/driver", driver_link);
	assert_int_equal(gpu_discover(&scratch, devices), 1);
	metrics_set_unknown(sample.values, GPU_METRICS);
	gpu_poll(&scratch, devices, false, MS(1000), &sample);
	return sample;
}

static void nodes_are_paired_by_device_not_by_number(void **state)
{
	put(DEVICE "/uevent", "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:03:00.0\nMODALIAS=x\n");
	put_link(DEVICE "/driver", "../../bus/pci/drivers/amdgpu");
	put_link("sys/class/drm/card10/device", "../../../devices/gpu");
	put("sys/class/drm/card10/dev", "226:10\n");
	put_link("sys/class/drm/card10-DP-1/device", "../card10");
	put_link("sys/class/drm/renderD128/device", "../../../devices/gpu");
	put("sys/class/drm/renderD128/dev", "226:128\n");
	put("sys/class/drm/version", "drm 1.1.0\n");
	put("sys/devices/vgem/uevent", "MODALIAS=platform:vgem\n");
	put_link("sys/class/drm/card2/device", "../../../devices/vgem");

	assert_int_equal(gpu_discover(&scratch, devices), 2);
	assert_string_equal(devices[0].info.id, "vgem");
	assert_string_equal(devices[0].info.driver, "vgem");
	assert_string_equal(devices[1].info.id, "0000:03:00.0");
	assert_string_equal(devices[1].info.card, "card10");
	assert_int_equal(devices[1].node_count, 2);
	assert_int_equal(devices[1].nodes[1], makedev(226, 128));
}

static void the_driver_is_the_drm_driver_not_the_transport(void **state)
{
	put_link(DEVICE "/virtio1/driver", "../../../bus/virtio/drivers/virtio_gpu");
	first_poll("../../bus/pci/drivers/virtio-pci");
	assert_string_equal(devices[0].info.driver, "virtio_gpu");
}

static void amdgpu_prefers_hwmon_and_falls_back_to_levels(void **state)
{
	struct gpu_sample sample;

	put(DEVICE "/gpu_busy_percent", "41\n");
	put(DEVICE "/pp_dpm_sclk", "S: 19Mhz *\n0: 2400Mhz\n1: 500Mhz\n");
	put(DEVICE "/pp_dpm_mclk", "0: 96Mhz\n1: 456Mhz *\n2: 1000Mhz\n");
	put(HWMON "/freq1_input", "26000000\n");
	put(HWMON "/power1_input", "31500000\n");
	put(HWMON "/fan1_input", "0\n");
	put(HWMON "/temp1_input", "44500\n");
	sample = first_poll("amdgpu");
	assert_near(sample.values[GPU_BUSY], 41, 0);
	assert_near(sample.values[GPU_CLOCK], 26, 0);
	assert_near(sample.values[GPU_CLOCK_MAX], 2400, 0);
	assert_near(sample.values[GPU_MEMORY_CLOCK], 456, 0);
	assert_near(sample.values[GPU_POWER], 31.5, 0);
	assert_near(sample.values[GPU_FAN], 0, 0);
	assert_near(sample.values[GPU_TEMPERATURE], 44.5, 0);
	assert_unknown(sample.values[GPU_VRAM_USED]);
}

static void nonsense_from_a_sensor_is_unknown(void **state)
{
	struct gpu_sample sample;

	put(DEVICE "/gpu_busy_percent", "65535\n");
	put(DEVICE "/pp_dpm_sclk", "\n");
	put(HWMON "/power1_average", "4294967295\n");
	put(HWMON "/power1_cap", "\n");
	put(HWMON "/fan1_input", "N/A\n");
	put(HWMON "/temp1_input", "0\n");
	sample = first_poll("amdgpu");
	for (size_t i = 0; i < GPU_METRICS; i++)
		assert_unknown(sample.values[i]);
}

static void a_suspended_gpu_is_not_read(void **state)
{
	struct gpu_sample sample;

	put(DEVICE "/gpu_busy_percent", "41\n");
	put(DEVICE "/power/runtime_status", "suspended\n");
	sample = first_poll("amdgpu");
	assert_int_equal(sample.state, GPU_ASLEEP);
	assert_unknown(sample.values[GPU_BUSY]);
}

static struct gpu_sample first_poll_of_unused_gpu(void)
{
	put(DEVICE "/gpu_busy_percent", "0\n");
	put(DEVICE "/power/runtime_status", "active\n");
	put(DEVICE "/power/control", "auto\n");
	put(DEVICE "/power/autosuspend_delay_ms", "5000\n");
	return first_poll("amdgpu");
}

static void an_idle_gpu_is_left_alone_for_longer_than_its_delay(void **state)
{
	struct gpu_sample sample = first_poll_of_unused_gpu();

	assert_int_equal(sample.state, GPU_IDLE);
	put(DEVICE "/gpu_busy_percent", "70\n");
	gpu_poll(&scratch, devices, false, MS(11000), &sample);
	assert_near(sample.values[GPU_BUSY], 0, 0);
	assert_int_equal(sample.read_ns, MS(1000));

	gpu_poll(&scratch, devices, false, MS(14000), &sample);
	assert_near(sample.values[GPU_BUSY], 70, 0);
	assert_int_equal(sample.state, GPU_ACTIVE);
}

static void work_or_a_display_keeps_a_gpu_active(void **state)
{
	struct gpu_sample sample = first_poll_of_unused_gpu();

	gpu_poll(&scratch, devices, true, MS(2000), &sample);
	assert_int_equal(sample.state, GPU_ACTIVE);
	put(DEVICE "/drm/card1/card1-DP-1/enabled", "disabled\n");
	gpu_poll(&scratch, devices, false, MS(3000), &sample);
	assert_int_equal(sample.state, GPU_IDLE);
	put(DEVICE "/drm/card1/card1-DP-1/enabled", "enabled\n");
	gpu_poll(&scratch, devices, false, MS(4000), &sample);
	assert_int_equal(sample.state, GPU_ACTIVE);
	assert_int_equal(sample.read_ns, MS(4000));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_match_libdrm),
		cmocka_unit_test(a_driver_number_means_what_its_driver_says),
		scratch_test(nodes_are_paired_by_device_not_by_number),
		scratch_test(the_driver_is_the_drm_driver_not_the_transport),
		scratch_test(amdgpu_prefers_hwmon_and_falls_back_to_levels),
		scratch_test(nonsense_from_a_sensor_is_unknown),
		scratch_test(a_suspended_gpu_is_not_read),
		scratch_test(an_idle_gpu_is_left_alone_for_longer_than_its_delay),
		scratch_test(work_or_a_display_keeps_a_gpu_active),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
