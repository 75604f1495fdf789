/* Looking at GL's error flag clears it, so what is found there is held for the program. */
#pragma once

#include "gl-tools/call.h"

/* The current context's new error, or 0. Not between glBegin and glEnd. */
GLenum errors_look(void);

/* For the program's glGetError(), once that has returned. */
void errors_give_back(struct call *call);

bool errors_are_held(void);
