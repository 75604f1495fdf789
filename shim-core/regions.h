/* The named regions and markers of gpa.h and of KHR_debug, as records for the daemon. */
#pragma once

#include <stddef.h>

#include "common/protocol/shim.h"

/* Each source ends only its own regions, so an unbalanced call does not disturb the other. */
enum origin {
	FROM_HEADER,
	FROM_GROUP,
	ORIGINS
};

/* The name ends after `length` bytes, or at its NUL. */
void region_begin(enum origin origin, const char *name, size_t length);
void region_end(enum origin origin);
void region_mark(const char *name);

/* Gives this thread's open regions, outermost first, and returns how many there are. */
size_t regions_open(const struct open_region **ret);

/* Sends this thread's regions that outlast the frame, so that a hitch can name them. */
void regions_send_open(const struct shim_frame *frame);
