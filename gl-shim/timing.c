#include "gl-shim/timing.h"

#include <stdlib.h>

#include "common/control-protocol.h"
#include "gl-shim/call-log.h"
#include "gl-shim/functions.h"

_Atomic uint8_t timing_new_programs[PROGRAM_NAMES];
SWAP_DATA bool timing_all_from_start;

static SHIM_THREAD_LOCAL struct {
	unsigned int function;
	void *target;
} thread;

/* Now, because the program may clear its environment. */
__attribute__((constructor)) static void read_request(void)
{
	const char *text = secure_getenv(TIME_CALLS_VARIABLE);

	timing_all_from_start = text && text[0] == '1';
}

void note_program_link(GLuint program)
{
	timing_new_programs[program % PROGRAM_NAMES] = NEW_PROGRAM_USES;
	timing_cover_next(shim_thread.calls_to_time | NEW_PROGRAM_CALLS);
}

void *timing_around(unsigned int function, void *target)
{
	if (!shim_thread.draws || shim_thread.in_timed_call || counts_are_muted())
		return target;
	thread.function = function;
	thread.target = target;
	return function_timers[functions[function].timer];
}

void *timing_if_due(unsigned int function, void *target)
{
	enum thread_counter kind = functions[function].kind;
	uint32_t left = shim_thread.calls_to_time;
	bool draws = kind == CALL_DRAW || kind == CALL_INDEXED_DRAW || kind == CALL_DISPATCH;

	if (left && draws)
		atomic_store_explicit(&timing_new_programs[shim_thread.program % PROGRAM_NAMES], 0,
				      memory_order_relaxed);
	if (left && left != ALL_CALLS)
		timing_cover_next(draws ? 0 : left - 1);
	if (functions[function].timing == TIMED_NEVER ||
	    (functions[function].timing != TIMED_ALWAYS && !left))
		return target;
	return timing_around(function, target);
}

void timing_note(unsigned int function, uint64_t start_ns, uint64_t end_ns)
{
	if (end_ns - start_ns >= LONG_CALL_NS)
		shim_thread.were_long |= bit_of(function);
	call_log_add(function, start_ns, end_ns, CALL_CPU_UNKNOWN_NS);
}

/* The thread's CPU clock is a system call, so it is read only for what is likely to be long. */
void *timer_begin(struct timer *ret)
{
	enum thread_counter kind = functions[thread.function].kind;
	bool is_likely_long =
		was_long(thread.function) || kind == CALL_COMPILE || kind == CALL_LINK;

	shim_thread.in_timed_call = true;
	ret->function = thread.function;
	ret->cpu_ns = is_likely_long ? clock_ns(CLOCK_THREAD_CPUTIME_ID) : CALL_CPU_UNKNOWN_NS;
	ret->start_ns = monotonic_ns();
	return thread.target;
}

void timer_end(const struct timer *timer)
{
	uint64_t end_ns = monotonic_ns(), cpu_ns = CALL_CPU_UNKNOWN_NS;

	shim_thread.in_timed_call = false;
	if (end_ns - timer->start_ns >= LONG_CALL_NS) {
		shim_thread.were_long |= bit_of(timer->function);
		if (timer->cpu_ns != CALL_CPU_UNKNOWN_NS)
			cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - timer->cpu_ns;
	} else if (timer->cpu_ns != CALL_CPU_UNKNOWN_NS) {
		shim_thread.were_long &= ~bit_of(timer->function);
	}
	call_log_add(timer->function, timer->start_ns, end_ns, cpu_ns);
}

/* The child's sandbox is looked at anew. */
static void forget_parent(void)
{
	shim_thread.draws = false;
}

AFTER_FORK(forget_parent)
