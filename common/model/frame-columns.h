/* A frame as a row of numbers, in the API and in a recording. */
#pragma once

#include "common/model/metrics.h"

enum frame_column {
	FRAME_COLUMN_WINDOW,
	FRAME_COLUMN_NUMBER,
	FRAME_COLUMN_END,
	FRAME_COLUMN_TIME,
	FRAME_COLUMN_SWAP,
	FRAME_COLUMN_GPU_TIME,
	FRAME_COLUMN_COUNTERS,
	/* Bits of enum override, or unknown for none. A recording has lines for them instead. */
	FRAME_COLUMN_MARKS = FRAME_COLUMN_COUNTERS + PER_FRAME_METRICS,
	FRAME_COLUMN_MISSED_VBLANKS, /* unknown for none */
	FRAME_COLUMNS
};

static inline const char *frame_column_name(size_t column)
{
	static const char *const names[FRAME_COLUMN_COUNTERS] = {
		"window",        "frame",        "end_monotonic_us",
		"frame_time_us", "swap_time_us", "gpu_time_ms",
	};

	if (column == FRAME_COLUMN_MARKS)
		return "override_bits";
	if (column == FRAME_COLUMN_MISSED_VBLANKS)
		return "missed_vblanks";
	return column < FRAME_COLUMN_COUNTERS
		       ? names[column]
		       : per_frame_metrics.metrics[column - FRAME_COLUMN_COUNTERS].key;
}
