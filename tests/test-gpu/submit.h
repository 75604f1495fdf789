/* The test GPU's rings on the kernel's GPU scheduler, and each open file's jobs on them. */
#pragma once

#include <drm/drm_file.h>

/* What submit_init() sets up ends with the device. */
int submit_init(struct device *dev);

int client_open(struct drm_device *drm, struct drm_file *file);
void client_close(struct drm_device *drm, struct drm_file *file);
void client_show_fdinfo(struct seq_file *out, struct file *file);

int submit_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
int wait_ioctl(struct drm_device *drm, void *data, struct drm_file *file);
