/* Loads the tools library on first use, and notifies it of frames, contexts and ranges. */
#pragma once

#include "gl-shim/entry/diverts.h"
#include "gl-shim/tools-interface.h"

/* False if it is missing, or was built for another version of the shim. */
bool tools_load(void);

/* Gives a client's socket to the loaded library. */
void tools_hand_over(struct own_fd socket);

/* Call this once a context is current. The first call starts what the environment asks for. */
void tools_made_current(void);

void tools_set_range(enum tool_range range, bool is_on);

/* These call the loaded library, on a large enough stack, unless a sandbox forbids it. */
void tools_frame_ends(void);
void tools_finish_frame(struct shim_frame *frame);
void tools_next_frame(const struct shim_frame *frame, uint32_t measures);
void tools_mark_frame(void);
