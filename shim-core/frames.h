/* Turns swaps into frame records. No call changes errno. */
#pragma once

#include <stdbool.h>

#include "common/protocol/shim.h"
#include "common/util/clock.h"
#include "common/util/macros.h"

/* Converts a duration to the microseconds that records hold. */
static inline uint32_t record_us(uint64_t ns)
{
	return (uint32_t)MIN(ns / NS_PER_US, UINT32_MAX);
}

/* Every swap reads both, so they share a cache line. */
struct core_thread {
	uint32_t tid; /* 0 until own_thread_id() is called */
	uint32_t open_regions;
};

extern _Thread_local struct core_thread core_thread __attribute__((visibility("hidden")));

uint32_t own_thread_id(void);

/* The surfaces of loops.h start here, above any address or XID. */
#define FIRST_LOOP (UINT64_C(1) << 63)

struct swap {
	enum swap_call call;
	uint64_t surface; /* the GLXDrawable, EGLSurface, VkSurfaceKHR or loop */
	uint64_t called_ns;
};

struct swap swap_begin(enum swap_call call, uint64_t surface);

typedef void before_frame_fn(const struct shim_frame *frame);

/*
 * Call this after a swap that succeeded. It fills in the record's window, number and times, and
 * sends it. The number stays 0 if the frame could not be recorded. `before`, unless it is NULL,
 * adds the records that must precede the frame.
 */
void swap_end(const struct swap *swap, struct shim_frame *frame, before_frame_fn *before);

/* Whether this library has seen a swap succeed, in this process. */
bool has_swapped(void);

/* Once a surface is destroyed, another that gets its handle is a new window. */
void surface_forget(uint64_t surface);
