#include "gl-shim/call-log.h"

#include <string.h>

#include "common/macros.h"
#include "gl-shim/backlog.h"
#include "gl-shim/counters.h"
#include "gl-shim/frames.h"
#include "gl-shim/functions.h"

#define LONG_CALLS_MAX 16

struct span {
	uint64_t start_ns, end_ns, busy_ns, longest_ns, cpu_ns;
	uint64_t lead_ns; /* by how much the function named here outweighs the others */
	uint32_t count, function;
};

static SHIM_THREAD_LOCAL struct {
	struct span single[LONG_CALLS_MAX];
	struct span sums[CALL_CLASSES];
	unsigned int single_count;
} calls;

static void merge(struct span *sum, const struct span *call)
{
	sum->end_ns = call->end_ns;
	sum->busy_ns += call->busy_ns;
	sum->longest_ns = MAX(sum->longest_ns, call->busy_ns);
	sum->cpu_ns = CALL_CPU_UNKNOWN_NS;
	sum->count++;

	/* A majority vote by time: a function that fills over half the sum ends up naming it. */
	if (sum->function == call->function) {
		sum->lead_ns += call->busy_ns;
	} else if (sum->lead_ns >= call->busy_ns) {
		sum->lead_ns -= call->busy_ns;
	} else {
		sum->lead_ns = call->busy_ns - sum->lead_ns;
		sum->function = call->function;
	}
}

void call_log_add(unsigned int function, uint64_t start_ns, uint64_t end_ns, uint64_t cpu_ns)
{
	uint64_t ns = end_ns - start_ns;
	struct span call = { start_ns, end_ns, ns, ns, cpu_ns, ns, 1, functions[function].core };
	struct span *sum = &calls.sums[functions[function].call_class];

	shim_thread.has_calls_to_send = true;
	if (ns >= LONG_CALL_NS && calls.single_count < LONG_CALLS_MAX)
		calls.single[calls.single_count++] = call;
	else if (sum->count)
		merge(sum, &call);
	else
		*sum = call;
}

static void send_span(const struct span *span, const struct shim_frame *frame)
{
	const char *name = function_name(span->function);
	struct shim_frame record = {
		.kind = RECORD_CALLS,
		.number = frame->number,
		.window = frame->window,
		.tid = frame->tid,
		.start_ns = span->start_ns,
		.end_ns = span->end_ns,
		.call = functions[span->function].call_class,
		.calls = { record_us(span->busy_ns), record_us(span->longest_ns),
			   record_us(span->cpu_ns), span->count, "" },
	};

	memcpy(record.calls.function, name, strnlen(name, GL_NAME_SIZE - 1));
	backlog_add(&record);
}

void call_log_send(const struct shim_frame *frame)
{
	for (unsigned int i = 0; i < calls.single_count; i++)
		send_span(&calls.single[i], frame);
	calls.single_count = 0;
	shim_thread.has_calls_to_send = false;
	for (struct span *sum = calls.sums; sum < calls.sums + CALL_CLASSES; sum++) {
		if (sum->count && sum->busy_ns >= LONG_CALL_NS)
			send_span(sum, frame);
		sum->count = 0;
	}
}
