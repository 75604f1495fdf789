/* Carries out a measurement run, which covers one frame. Any thread may make the frame's calls. */
#pragma once

#include "gl-tools/capture/capture.h"
#include "gl-tools/experiment/change.h"

/* What lasts from one run to the next. While a run is active, only run.c may use it. */
extern struct run_shared {
	struct capture_state *capture;
	struct timed_item *items;
	struct experiment_setup *setup; /* NULL for a capture */
	struct experiment_change change;
} shared;

extern struct run_status {
	_Atomic bool is_active, has_drawn;
	_Atomic uint32_t open_items; /* a thread can be inside glBegin when the run ends */
} run_status;

void run_begin(const struct tool_request *request);
void run_restart_clock(void);                 /* to leave out the rest of the swap that began it */
void run_end(const struct shim_frame *frame); /* sends the results, unless `frame` is NULL */
void run_forget_parent(void);
void run_frame_ends(void); /* does what run_before() does for a swap */

/* run_before() can give the call overrides, and run_just_before() runs once they are applied. */
void run_before(struct call *call);
void run_just_before(struct call *call);
void run_after(struct call *call);
