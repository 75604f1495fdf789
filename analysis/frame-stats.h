/* Frame rate, percentiles and lows of a set of frame times. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* NAN throughout for an empty set. */
struct frame_stats {
	double p50_ms, p95_ms, p99_ms, max_ms;
	double low_1_fps, low_0_1_fps;
};

/* Frames over the time that they took, which is not the mean of each frame's rate. */
double frame_rate(uint64_t frames, uint64_t total_ns);

/* These two sort the times. The median needs at least one. */
struct frame_stats frame_stats_compute(uint64_t *times_ns, size_t count);
uint64_t median_ns(uint64_t *times_ns, size_t count);
