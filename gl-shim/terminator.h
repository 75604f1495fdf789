/* Adds GL_GREMEDY_frame_terminator, which drivers lack, to the extensions of some contexts. */
#pragma once

#include <stdbool.h>

#include "gl-shim/context/gl.h"

/* For the wrappers, which call these in place of `real` when the extensions are asked for. */
const GLubyte *terminator_add_to_list(__typeof__(glGetString) *real);
void terminator_add_to_count(__typeof__(glGetIntegerv) *real, GLint *ret);
const GLubyte *terminator_add_at_index(__typeof__(glGetStringi) *real, GLuint index);

/* Whether any context has listed it. */
bool terminator_was_offered(void);

/* Takes the place of the driver's function, and does nothing. */
void terminator_stand_in(void);
