/* Keeps the union of intervals as a stack, since each new one can only overlap the latest. */
#include "analysis/coverage.h"

#include <string.h>

#include "common/util/macros.h"

uint64_t coverage_add(struct coverage *coverage, uint64_t start_ns, uint64_t end_ns)
{
	struct covered_span *spans = coverage->spans, merged = { start_ns, end_ns };
	uint64_t before_ns = 0;

	if (end_ns <= start_ns)
		return 0;
	while (coverage->count > 0 && spans[coverage->count - 1].end_ns >= start_ns) {
		struct covered_span last = spans[--coverage->count];

		before_ns += last.end_ns - last.start_ns;
		merged.start_ns = MIN(merged.start_ns, last.start_ns);
		merged.end_ns = MAX(merged.end_ns, last.end_ns);
	}
	if (coverage->count == COVERAGE_SPANS)
		memmove(spans, spans + 1, --coverage->count * sizeof(*spans));
	spans[coverage->count++] = merged;
	return MIN(merged.end_ns - merged.start_ns - before_ns, end_ns - start_ns);
}
