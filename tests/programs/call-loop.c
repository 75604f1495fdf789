/*
 * Run under the shim, it makes Mesa's cheapest calls in tight loops, in three ways by turns:
 * directly, through the shim's export, and through a pointer from eglGetProcAddress. For each
 * function it prints the median nanoseconds of a direct call, and of what the other ways add.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "tests/programs/pbuffer.h"

#define ROUNDS 501
#define CALLS 20000

static int upwards(const void *left, const void *right)
{
	return (*(const double *)left > *(const double *)right) -
	       (*(const double *)left < *(const double *)right);
}

static double median(double values[static ROUNDS])
{
	qsort(values, ROUNDS, sizeof(*values), upwards);
	return values[ROUNDS / 2];
}

static void *past_shim(const char *name)
{
	__typeof__(dlsym) *own = dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.34");

	return own(dlopen("libGL.so.1", RTLD_LAZY), name);
}

/* A macro, so that each way has a call site of its own, as it would in a program. */
#define TIME(pointer, arguments) \
	({ \
		uint64_t start_ns = monotonic_ns(); \
		for (int i = 0; i < CALLS; i++) \
			pointer arguments; \
		(double)(monotonic_ns() - start_ns) / CALLS; \
	})

#define COMPARE(function, arguments) \
	do { \
		__typeof__(function) *volatile direct = past_shim(#function); \
		__typeof__(function) *volatile linked = function; \
		__typeof__(function) *volatile found = (void *)eglGetProcAddress(#function); \
		double ns[3][ROUNDS]; \
		REQUIRE(direct != linked); \
		for (int round = 0; round < ROUNDS; round++) { \
			ns[0][round] = TIME(direct, arguments); \
			ns[1][round] = TIME(linked, arguments) - ns[0][round]; \
			ns[2][round] = TIME(found, arguments) - ns[0][round]; \
		} \
		printf(#function " %.2f %.2f %.2f\n", median(ns[0]), median(ns[1]), \
		       median(ns[2])); \
	} while (0)

int main(void)
{
	pbuffer_open();
	COMPARE(glGetError, ());
	COMPARE(glDepthMask, (GL_TRUE));
	COMPARE(glBindBuffer, (GL_ARRAY_BUFFER, 0));
	COMPARE(glVertexAttrib4f, (1, 0, 0, 0, 1));
	COMPARE(glDrawArrays, (GL_POINTS, 0, 0));
	COMPARE(glDrawElements, (GL_POINTS, 0, GL_UNSIGNED_BYTE, NULL));
	return EXIT_SUCCESS;
}
