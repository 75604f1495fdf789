/* Finds the processes of a run that outlive its first, as the game does that a launcher has left.
 */
#pragma once

#include <stdint.h>

/* Returns a pidfd of one of them, or -1 if there is none. */
int find_survivor(uint64_t run);
