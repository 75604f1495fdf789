/* Names ioctls by their driver and number. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

/* Of UVM's commands above 255 that have no name, this many are told apart. */
#define LARGE_UNNAMED_IOCTLS_MAX 256

/*
 * The name of a DRM ioctl, as libdrm has it, or "DRM_IOCTL_0x4F" for a number with none.
 * The driver may be NULL. The same ioctl always gives the same pointer, which stays valid.
 */
const char *ioctl_name(const char *driver, uint8_t number);

/* The same for a vendor's node, with a name such as "NV_ESC_0x4B" for a number that has none. */
const char *vendor_ioctl_name(dev_t node, uint32_t number);
