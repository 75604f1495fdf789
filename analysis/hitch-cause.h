/* Says where a slow frame's time went. All stalls passed in belong to the frame's process. */
#pragma once

#include "common/events.h"

#define USUAL_FRAMES_MAX 15

struct hitch_evidence {
	const struct frame *usual; /* frames of the same window just before the hitch */
	size_t usual_count;        /* at most USUAL_FRAMES_MAX */
	const struct stall *stalls;
	size_t stall_count;
};

/* Splits a frame into parts that add up to it. What cannot be proved goes to CAUSE_UNKNOWN. */
void frame_split(const struct frame *frame, const struct stall *stalls, size_t stall_count,
		 uint64_t parts_ns[static CAUSES]);

/* Given hitch->frame, fills in the parts, the overlapping ioctls and the cause. */
void hitch_explain(struct hitch *hitch, const struct hitch_evidence *evidence);

/* Adds a stall to the list of overlapping ioctls, if it overlaps. The cause stays as it is. */
void hitch_list_stall(struct hitch *hitch, const struct stall *stall);
