/* The spread of any number of frame times, in fixed memory and to within 1 %. */
#pragma once

#include <stdint.h>

#define HISTOGRAM_STEPS 64     /* in each doubling */
#define HISTOGRAM_DOUBLINGS 28 /* from 1 µs, so up to 268 s */

/* Starts zeroed. */
struct frame_histogram {
	uint64_t count, total_ns, max_ns;
	uint32_t buckets[HISTOGRAM_DOUBLINGS * HISTOGRAM_STEPS];
};

void frame_histogram_add(struct frame_histogram *histogram, uint64_t time_ns);

/* The fastest of the slowest 1 in `one_in` frames, as in frame_stats_compute(). 0 with none. */
uint64_t frame_histogram_low_ns(const struct frame_histogram *histogram, uint64_t one_in);
