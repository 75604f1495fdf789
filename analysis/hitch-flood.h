/* Tells a hitch from a window that has paused, has been minimised or is loading. */
#pragma once

#include "common/events.h"

#define FLOOD_FRAMES 10

/* Starts zeroed. */
struct hitch_flood {
	struct {
		uint64_t number;
		enum cause cause;
	} recent[FLOOD_FRAMES];
	uint64_t seen, folded_number, pause_ns;
};

/* Takes a window's next hitch. True: it only continues what is in the list already. */
bool hitch_is_folded(struct hitch_flood *flood, const struct frame *frame, enum cause cause);
