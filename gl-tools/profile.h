/* Adds up each function's calls and time, in memory that the client shares. */
#pragma once

#include "gl-tools/take.h"

extern const struct service profile_service;
extern struct take profile_take;

/* With times from ticks_now(). */
void profile_add(unsigned int function, uint64_t start, uint64_t end);
