/* Measures the time that a series of intervals covers, counting their overlaps once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define COVERAGE_SPANS 16

/* The latest stretches without a gap. Starts zeroed. */
struct coverage {
	size_t count;
	struct covered_span {
		uint64_t start_ns, end_ns;
	} spans[COVERAGE_SPANS];
};

/*
 * Returns how much of the interval was not covered yet. Intervals come in the order of their ends.
 * Only the latest COVERAGE_SPANS stretches are remembered.
 */
uint64_t coverage_add(struct coverage *coverage, uint64_t start_ns, uint64_t end_ns);
