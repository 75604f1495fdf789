/* Learns how many vertices a display list has while it is compiled, to count them when it runs. */
#pragma once

#include <stdbool.h>

#include "gl-shim/gl.h"

void list_begin(GLuint list, GLenum mode);
void list_end(void);
void list_call(GLuint list);
void list_delete(GLuint first, GLsizei range);

/* Any GL command of ours would go into the program's list. */
bool list_is_open(void);
