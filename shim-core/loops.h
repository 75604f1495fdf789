/* Stand-ins for a surface, so that a loop whose frames end without a swap is a window too. */
#pragma once

#include <stdint.h>

/*
 * The calling thread's loop. `shared`, unless it is NULL, belongs to what threads pass on when they
 * take turns, such as a GL context. It starts at 0, and all who bring it get the same loop.
 */
uint64_t loop_of_thread(uint64_t *shared);

uint64_t loop_named(const char *name);
