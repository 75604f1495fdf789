/* Turns swaps into frame records. Neither call changes errno. */
#pragma once

#include <stdbool.h>

#include "common/shim-protocol.h"

struct swap {
	enum swap_call call;
	uintptr_t surface; /* the GLXDrawable or EGLSurface */
	uint64_t called_ns;
	bool outermost; /* one swap can pass through several layers, and be seen in each */
};

struct swap swap_begin(enum swap_call call, uintptr_t surface);
void swap_end(const struct swap *swap, bool succeeded);
