/*
 * The frame loop of the programs that test the stack sampler, and the truth that they tell.
 *
 * Their arguments end in a PLAN, which is FRAMES DELAY_MS [FRAME:WAY...]. They draw at 60 fps, and
 * make each FRAME that long in that WAY. After it they print a line of JSON, which says in which
 * function and line the time went, and what the thread that was waited for did meanwhile.
 * The other frames compute for FRAME_WORK_MS, if the environment has that.
 */
#pragma once

#include "tests/programs/program.h"

struct way {
	const char *name;
	void (*plant)(uint64_t ns);
};

/* The last way has no name. */
void run_plan(char **plan, const struct way *ways, void (*swap)(void));

/* On any thread but the one that draws, it notes the work that is waited for. */
void note_site(const char *function, const char *file, int line);
void note_path(const char *path);

/* It must stay on one line. The barrier keeps a tail call from taking the frame off the stack. */
#define PLANT(...) \
	do { \
		note_site(__PRETTY_FUNCTION__, __FILE__, __LINE__); \
		__VA_ARGS__; \
		__asm__ volatile(""); \
	} while (0)

/* These are macros, so that their instructions belong to the line that uses them. */
#define COMPUTE(rounds) \
	for (unsigned long left_ = (rounds), state_ = 1; left_ > 0; left_--) \
	__asm__ volatile("" : "=r"(state_) : "0"(state_ * 1664525 + 1013904223))

#define COMPUTE_FOR(ns) \
	REPEAT_FOR(ns) \
	COMPUTE(100000)

#define NOINLINE __attribute__((noinline))
#define INLINE inline __attribute__((always_inline))
