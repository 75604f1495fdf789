/* What the test programs share. */
#pragma once

#include <err.h>
#include <stdlib.h>

#include "common/clock.h"

#define REQUIRE(condition) \
	do { \
		if (!(condition)) \
			err(EXIT_FAILURE, "%s:%d: %s", __FILE__, __LINE__, #condition); \
	} while (0)

static inline void sleep_ns(uint64_t ns)
{
	struct timespec span = ns_to_timespec(ns);

	nanosleep(&span, NULL);
}

static inline uint64_t number(const char *text)
{
	return strtoull(text, NULL, 10);
}
