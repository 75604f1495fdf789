/* Frames that the program ends itself, with gpa_frame_end() or glFrameTerminatorGREMEDY. */
#pragma once

#include "shim-core/layer-interface.h"

/* `loop` is its name, or NULL or empty for the calling thread's. */
void frame_end_from_header(const char *loop);

void frame_ends_use_layer(const struct layer_services *services);
