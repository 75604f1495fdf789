/* A hitch from the API, in words. */
#pragma once

#include "cli/format.h"

/* As in "drm_ioctl 82.0ms in DRM_IOCTL_VIRTGPU_WAIT". */
struct cell hitch_cause_text(const json_t *hitch);

/* Prints what stands out in its context, each part behind the separator. */
void print_hitch_context(const json_t *hitch, const char *separator);
