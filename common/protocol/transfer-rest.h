/*
 * To the kernel, the sampler's stop is like a signal: a blocking transfer that has moved some of
 * its data returns that much. The sampler then puts this below the thread's stack, and sends the
 * thread to the shim, which moves the rest and returns to the caller. So the thread needs no tracer
 * for it.
 */
#pragma once

/* The size of the structure, and the 128 bytes below a stack pointer that a function may use. */
#define TRANSFER_REST_FRAME_SIZE 240

#ifndef __ASSEMBLER__
#include <stdint.h>

#define NO_BUFFER_ARGUMENT 6

struct transfer_rest {
	uint64_t return_address;
	uint64_t done; /* the bytes that have been moved */
	/* A system call for one buffer, which lacks that buffer's address and size. */
	uint64_t number, arguments[6];
	uint32_t buffer_argument, size_argument;
	uint64_t vectors, vector_count; /* the program's array of struct iovec; 0 for one buffer */
	uint64_t buffer, size;
};

_Static_assert(sizeof(struct transfer_rest) + 128 == TRANSFER_REST_FRAME_SIZE,
	       "the shim's entry point knows this size");
#endif
