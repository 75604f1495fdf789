/* The interface between the dispatcher and a tool. The table of tools is in dispatch.c. */
#pragma once

#include "gl-tools/base/call.h"
#include "shim-core/tools/call-session.h"

struct context_data;

enum tool_event {
	EVENT_LOADED,       /* the shim has opened the library */
	EVENT_CLEANUP,      /* after a swap or a context switch: delete unused GL objects */
	EVENT_FRAME_BEGINS, /* the last step of a swap */
	EVENT_FRAME_ENDS,   /* without a swap, and outside glBegin and display lists */
	EVENT_WITHDRAW, /* a seccomp filter has stopped the tools: restore the program's state */
	/* The library's lock is held during the following ones. */
	EVENT_CLIENTS_SERVED, /* after a swap */
	EVENT_FRAME_MARKED,   /* by gpa_capture_frame() */
	EVENT_PLAN_APPLIED,   /* the shim now diverts all calls that the tools have asked for */
	TOOL_EVENTS
};

/* What tools ask of those that follow them in the table. */
struct tool_plan {
	uint32_t measures;       /* enum gpu_measure: what clients have asked the shim to measure */
	uint32_t overrides;      /* those that are to be on */
	bool changes_draws;      /* some tool may replace programs or state for a draw */
	bool has_call_overrides; /* some tool may set the `overrides` of a struct call */
	bool reads_errors;       /* some tool calls glGetError() */
};

/* Any member may be left out. */
struct tool {
	const struct tool_service *service;
	/*
	 * After each change of clients and each swap, plan() returns the tool's mode, which is 0 if
	 * it needs no calls. Otherwise wants() selects its functions, or it gets all. Both run
	 * under the library's lock, and wants() only when a mode or a client has changed.
	 */
	uint32_t (*plan)(struct tool_plan *plan);
	bool (*wants)(uint32_t mode, unsigned int function);
	/* In place of those two: the tool gets this session's functions, with their times. */
	const struct call_recording *recording;

	/* For each selected call. These two run in the table's order, one round after the other. */
	void (*before)(struct call *call);
	void (*just_before)(struct call *call);
	/* These run in reverse order. Only fix_result() also runs under a seccomp filter. */
	void (*fix_result)(struct call *call);
	void (*after)(struct call *call);
	/* They bypass the dispatcher for a function that no other tool wants. */
	void *const *fast_thunks;

	/* Adds to the record of a frame that has ended. */
	void (*finish_frame)(struct shim_frame *frame);
	void (*on[TOOL_EVENTS])(void);
	struct context_data *context_data[5]; /* what the tool keeps in each context */
};
