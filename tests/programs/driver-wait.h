/* A stall of a chosen length inside DRM_IOCTL_VIRTGPU_WAIT. It needs the guest's two cards. */
#pragma once

#include <stdint.h>

void driver_wait_prepare(void);

/* Returns how long the ioctl took by the caller's own clock. */
uint64_t driver_wait(uint64_t ns);
