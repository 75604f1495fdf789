/* Fences as sync_file descriptors, among them one that a timer signals. */
#pragma once

#include <drm/drm_file.h>
#include <linux/dma-fence.h>

int export_fence(struct dma_fence *fence, int *ret_fd);
int timed_fence_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
