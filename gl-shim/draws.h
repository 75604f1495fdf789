/* Counts draws and their vertices. Inline, because the wrappers of the hottest calls use it. */
#pragma once

#include "gl-shim/counters.h"
#include "gl-shim/gl.h"

/* A negative number is an error to GL, which then draws nothing. */
static inline uint64_t not_negative(int64_t number)
{
	return number > 0 ? (uint64_t)number : 0;
}

static inline void count_draw(bool indexed, uint64_t vertices)
{
	count_add(indexed ? INDEXED_DRAWS : ARRAY_DRAWS, 1);
	count_add(indexed ? INDEXED_VERTICES : ARRAY_VERTICES, vertices);
}

static inline void count_arrays(GLsizei count, GLsizei instances)
{
	count_draw(false, not_negative(count) * not_negative(instances));
}

static inline void count_elements(GLsizei count, GLsizei instances)
{
	count_draw(true, not_negative(count) * not_negative(instances));
}

static inline void count_multi_draw(bool indexed, const GLsizei *counts, GLsizei draws)
{
	uint64_t vertices = 0;

	for (GLsizei i = 0; counts && i < draws; i++)
		vertices += not_negative(counts[i]);
	count_draw(indexed, vertices);
}

/* For a draw whose size is on the GPU, where reading it would stall. */
static inline void count_unsized_draw(bool indexed)
{
	count_draw(indexed, 0);
	count_add(UNSIZED_DRAWS, 1);
}

static inline void count_begin(void)
{
	count_draw(false, 0);
	shim_thread.in_begin = true;
}

static inline void count_end(void)
{
	shim_thread.in_begin = false;
}

/* Inside glBegin, attribute 0 is glVertex by another name. */
static inline void count_attribute(GLuint index)
{
	if (index == 0 && shim_thread.in_begin)
		count_add(ARRAY_VERTICES, 1);
}
