/* What a captured frame costs: item by item, in groups, and as a tree. */
#pragma once

#include "client/frame.h"

/* The caller owns the object, which docs/frames.md describes. */
json_t *frame_report(const struct frame *frame);

/* An item as a report has it: with every key, and none that only points into the file. */
json_t *frame_item_summary(const json_t *item);

/* With its target and its details, which lose their places among the blobs. They may be NULL. */
json_t *frame_item_report(const struct frame *frame, const json_t *item, json_t *details);

/* The places of an array's objects, the highest "time_ms" first. The caller frees them. */
size_t *by_cost(const json_t *list);
