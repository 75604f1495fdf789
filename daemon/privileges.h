#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CAPABILITY(number) (UINT64_C(1) << (number))

/*
 * Gives up every capability that is not in the mask, for good. It acts on one thread, so call it
 * before there are more.
 */
int privileges_drop(uint64_t kept);

bool privileges_have(int capability);
