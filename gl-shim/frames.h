/* Turns swaps into frame records. No call changes errno. */
#pragma once

#include "common/shim-protocol.h"

struct swap {
	enum swap_call call;
	uint64_t surface; /* the GLXDrawable, EGLSurface or VkSurfaceKHR */
	uint64_t called_ns;
};

struct swap swap_begin(enum swap_call call, uint64_t surface);

/*
 * For a swap that succeeded. It completes the caller's record with the window, number and times,
 * and sends it. The number stays 0 if it could not be recorded.
 */
void swap_end(const struct swap *swap, struct shim_frame *frame);

/* Once a surface is destroyed, another that gets its handle is a new window. */
void surface_forget(uint64_t surface);
