/* Finishes a transfer that the stack sampler has cut short; see common/protocol/transfer-rest.h. */
#pragma once

#include "common/protocol/transfer-rest.h"

#if defined(__x86_64__) || defined(__i386__)
/* No function calls this: the thread arrives with the structure at its stack pointer. */
void finish_transfer_entry(void) __attribute__((visibility("hidden")));
#define FINISH_TRANSFER_ADDRESS ((uintptr_t)finish_transfer_entry)

/* Returns the bytes that have been moved in all. */
long finish_transfer(const struct transfer_rest *rest) __attribute__((visibility("hidden")));
#else
#define FINISH_TRANSFER_ADDRESS 0
#endif
