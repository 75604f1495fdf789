/* A fence from outside the scheduler, as a camera's or another driver's would be. */
#include "tests/test-gpu/timed-fence.h"

#include <linux/file.h>
#include <linux/module.h>
#include <linux/sync_file.h>

#include "tests/test-gpu/compat.h"
#include "tests/test-gpu/uapi.h"

struct timed_fence {
	/* It comes first, since dma_fence_free() frees the whole. */
	struct dma_fence base;
	spinlock_t lock;
	struct hrtimer timer;
};

int export_fence(struct dma_fence *fence, int *ret_fd)
{
	struct sync_file *sync = sync_file_create(fence);
	int fd;

	if (!sync)
		return -ENOMEM;
	fd = get_unused_fd_flags(O_CLOEXEC);
	if (fd < 0) {
		fput(sync->file);
		return fd;
	}
	fd_install(fd, sync->file);
	*ret_fd = fd;
	return 0;
}

static const char *name(struct dma_fence *fence)
{
	return "timer";
}

static void release(struct dma_fence *fence)
{
	dma_fence_free(fence);
	module_put(THIS_MODULE);
}

static const struct dma_fence_ops timed_fence_ops = {
	.get_driver_name = name,
	.get_timeline_name = name,
	.release = release,
};

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	struct timed_fence *fence = container_of(timer, struct timed_fence, timer);

	dma_fence_signal(&fence->base);
	dma_fence_put(&fence->base);
	return HRTIMER_NORESTART;
}

int timed_fence_ioctl(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct timed_fence *fence = kzalloc(sizeof(*fence), GFP_KERNEL);
	struct test_gpu_timed_fence *args = data;
	int r;

	if (!fence)
		return -ENOMEM;
	__module_get(THIS_MODULE);
	spin_lock_init(&fence->lock);
	dma_fence_init(&fence->base, &timed_fence_ops, &fence->lock, dma_fence_context_alloc(1), 1);
	r = export_fence(&fence->base, &args->ret_fence);
	/* The timer takes over the first reference. */
	hrtimer_setup(&fence->timer, on_timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	hrtimer_start(&fence->timer, (s64)args->delay_us * NSEC_PER_USEC, HRTIMER_MODE_REL);
	return r;
}
