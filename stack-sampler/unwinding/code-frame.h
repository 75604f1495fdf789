/* One call in a stack, as it is reported. */
#pragma once

#include <stdbool.h>
#include <string.h>

#include "common/protocol/stacks.h"

/* Any of the strings may be NULL. */
struct code_frame {
	char *function, *path;
	const char *module;
	uint64_t offset;         /* of the instruction, or of the call's last byte */
	uint64_t function_start; /* which tells functions apart where there are no names */
	uint32_t line;
	enum code_origin origin;
	bool is_inlined;
};

static inline bool texts_equal(const char *a, const char *b)
{
	return a == b || (a && b && strcmp(a, b) == 0);
}

static inline bool is_same_function(const struct code_frame *a, const struct code_frame *b)
{
	return a->module == b->module && texts_equal(a->function, b->function) &&
	       (a->function || a->function_start == b->function_start);
}
