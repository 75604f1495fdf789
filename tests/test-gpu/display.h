/* The test GPU's display. */
#pragma once

#include <drm/drm_device.h>

/* Unless the module is given a refresh rate, it only turns mode setting off. */
int display_init(struct drm_device *drm);
