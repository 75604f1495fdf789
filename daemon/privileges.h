/* The process's capabilities. These act on one thread, so call them before there are more. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CAPABILITY(number) (UINT64_C(1) << (number))

/*
 * Puts the service's capabilities out of effect, and back. A file that can be read meanwhile can
 * be read after the drop too. Root is left as it is.
 */
void privileges_suspend(void);
void privileges_resume(void);

/* Runs a trial with only these capabilities in effect, and returns its result. */
int privileges_try(uint64_t mask, int (*trial)(void *userdata), void *userdata);

/* Gives up every capability that is not in the mask, for good. */
int privileges_drop(uint64_t kept);

bool privileges_have(int capability);
