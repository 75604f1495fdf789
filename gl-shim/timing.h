/*
 * Decides which calls are timed, on threads that draw frames: those known to be slow, those that
 * lead up to a program's first draw, and on request all.
 */
#pragma once

#include "gl-shim/counters.h"
#include "gl-shim/gl.h"

#define PROGRAM_NAMES 4096
/* A new program is watched for this many calls after each of this many uses, or until it draws. */
#define NEW_PROGRAM_CALLS 256
#define NEW_PROGRAM_USES 8

/* From these sizes on, a call is long enough that timing it adds next to nothing. */
#define TIMED_BYTES 16384
#define TIMED_VERTICES 65536

extern _Atomic uint8_t timing_new_programs[PROGRAM_NAMES] __attribute__((visibility("hidden")));

/* Drivers finish compiling a program at its first draw. */
static inline void note_program_use(GLuint program)
{
	_Atomic uint8_t *uses = &timing_new_programs[program % PROGRAM_NAMES];
	uint8_t left = atomic_load_explicit(uses, memory_order_relaxed);

	shim_thread.program = program;
	if (__builtin_expect(left != 0, 0)) {
		atomic_store_explicit(uses, left - 1, memory_order_relaxed);
		shim_thread.calls_to_time |= NEW_PROGRAM_CALLS;
		shim_thread.fast_counts = NULL;
	}
}

void note_program_link(GLuint program);

/* At the end of a frame. Says whether all of its calls were timed. */
bool timing_covered_frame(void);
void timing_next_frame(bool all_are_wanted);

/* What to call in place of `target` to have it timed: a timer, or else `target` itself. */
void *timing_around(unsigned int function, void *target);

/* The same for any call that takes the slow way, if it is one that is to be timed. */
void *timing_if_due(unsigned int function, void *target);

/* For the generated timers, which call what timer_begin() returns. */
struct timer {
	unsigned int function;
	uint64_t start_ns, cpu_ns;
};

void *timer_begin(struct timer *ret);
void timer_end(const struct timer *timer);
