/* The named regions and markers of gpa.h and of KHR_debug, as records for the daemon. */
#pragma once

#include "common/shim-protocol.h"
#include "gl-shim/gl.h"

void region_push_group(GLsizei length, const GLchar *message);
void region_pop_group(void);

/* Tells of this thread's regions that outlast the frame, so that a hitch can name them. */
void regions_send_open(const struct shim_frame *frame);
