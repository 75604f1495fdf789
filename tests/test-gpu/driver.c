/* The test GPU: a DRM driver on a platform device, whose jobs do nothing for a known time. */
#include <drm/drm_drv.h>
#include <drm/drm_gem_shmem_helper.h>
#include <drm/drm_ioctl.h>
#include <linux/module.h>
#include <linux/platform_device.h>
#include <linux/pm_runtime.h>

#include "tests/test-gpu/compat.h"
#include "tests/test-gpu/display.h"
#include "tests/test-gpu/power.h"
#include "tests/test-gpu/submit.h"
#include "tests/test-gpu/timed-fence.h"
#include "tests/test-gpu/uapi.h"

struct test_gpu {
	struct drm_device drm;
};

static struct platform_device *device;

/* As on amdgpu, every ioctl wakes the device. */
static long test_gpu_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct device *dev = ((struct drm_file *)file->private_data)->minor->dev->dev;
	long r;

	pm_runtime_get_sync(dev);
	r = drm_ioctl(file, command, argument);
	power_put(dev);
	return r;
}

static const struct file_operations file_ops = {
	.owner = THIS_MODULE,
	.open = drm_open,
	.release = drm_release,
	.unlocked_ioctl = test_gpu_ioctl,
	.compat_ioctl = test_gpu_ioctl,
	.poll = drm_poll,
	.read = drm_read,
	.mmap = drm_gem_mmap,
	.show_fdinfo = client_show_fdinfo,
#ifdef FOP_UNSIGNED_OFFSET
	.fop_flags = FOP_UNSIGNED_OFFSET,
#endif
};

static const struct drm_ioctl_desc ioctls[] = {
	DRM_IOCTL_DEF_DRV(TEST_GPU_SUBMIT, submit_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(TEST_GPU_WAIT, wait_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(TEST_GPU_TIMED_FENCE, timed_fence_ioctl, DRM_RENDER_ALLOW),
};

static const struct drm_driver drm_driver = {
	.driver_features = DRIVER_RENDER | DRIVER_GEM | DRIVER_MODESET | DRIVER_ATOMIC,
	.name = TEST_GPU_NAME,
	.desc = "gpad's test GPU",
#ifdef HAVE_DRIVER_DATE
	.date = "0",
#endif
	.major = 1,
	.fops = &file_ops,
	.ioctls = ioctls,
	.num_ioctls = ARRAY_SIZE(ioctls),
	.open = client_open,
	.postclose = client_close,
	DRM_GEM_SHMEM_DRIVER_OPS,
};

static void unregister(void *drm)
{
	drm_dev_unregister(drm);
}

static int probe(struct platform_device *platform)
{
	struct device *dev = &platform->dev;
	struct test_gpu *gpu = devm_drm_dev_alloc(dev, &drm_driver, struct test_gpu, drm);
	int r = PTR_ERR_OR_ZERO(gpu);

	r = r ?: power_init(dev);
	r = r ?: submit_init(dev);
	r = r ?: display_init(&gpu->drm);
	r = r ?: drm_dev_register(&gpu->drm, 0);
	return r ?: devm_add_action_or_reset(dev, unregister, &gpu->drm);
}

/* It cannot be unbound, so no file outlives the device. */
static struct platform_driver platform_driver = {
	.driver = { .name = TEST_GPU_NAME, .pm = &power_ops, .dev_groups = power_groups },
};

static int __init test_gpu_init(void)
{
	device = platform_create_bundle(&platform_driver, probe, NULL, 0, NULL, 0);
	return PTR_ERR_OR_ZERO(device);
}

static void __exit test_gpu_exit(void)
{
	platform_device_unregister(device);
	platform_driver_unregister(&platform_driver);
}

module_init(test_gpu_init);
module_exit(test_gpu_exit);
MODULE_DESCRIPTION("A GPU for gpad's tests");
MODULE_LICENSE("Dual MIT/GPL");
