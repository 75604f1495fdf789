/* Loads the second library when it is first wanted, and sends it the calls that it asks for. */
#pragma once

#include "gl-shim/counters.h"
#include "gl-shim/tools-interface.h"

/* NULL until it is loaded. It then stays. */
extern const struct tools *_Atomic loaded_tools __attribute__((visibility("hidden")));

/* NULL if it is missing or does not fit this shim. */
const struct tools *tools_load(void);

/* For once a context is current. The first time, it starts what the environment asks for. */
void tools_made_current(void);

void tools_set_spell(enum spell spell, bool is_on);

/* These pass on to the loaded library, on a stack with room and unless a sandbox forbids it. */
void tools_finish_frame(struct shim_frame *frame);
void tools_next_frame(const struct shim_frame *frame, uint32_t measures);
void tools_mark_frame(void);

/* 0 unless they want its calls. */
static inline unsigned int tools_want(unsigned int function)
{
	const struct tools *tools = loaded_tools;

	return tools ? tools->diverts[function] : 0;
}

/* What a wrapper is to call in place of `real`, for a function that they want. */
void *tools_divert(unsigned int function, void *real);

/* The real function of the call that is under way, given what its wrapper is to call. */
const void *tools_look_behind(const void *next);
