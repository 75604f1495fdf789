/* A hitch from the API, in words. */
#pragma once

#include "cli/print/format.h"
#include "client/recording/events.h"

/* As in "drm_ioctl 82.0ms in DRM_IOCTL_VIRTGPU_WAIT", or "cpu_wait 90.0ms, also cpu 55.0ms". */
struct cell hitch_cause_text(const struct hitch_details *hitch);

/* As in "missed 4 vblanks". */
struct cell missed_vblanks_text(double count);

/* Prints what stands out in its context, each part behind the separator. */
void print_hitch_context(const struct hitch_details *hitch, const char *separator);

/* A list of hitches has fixed widths, so that each can be printed as it arrives. */
void print_hitch_heading(void);
void print_hitch_row(const json_t *json, bool with_stacks);
