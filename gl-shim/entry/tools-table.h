/* The functions that the tools library offers the shim. It is part of TOOLS_INTERFACE. */
#pragma once

#include "common/protocol/shim.h"
#include "shim-core/own-fd.h"

/* States in which the shim must issue no GL command of its own. */
enum inside {
	INSIDE_BEGIN = 1 << 0,
	INSIDE_LIST = 1 << 1,
};

struct tools {
	/* For each function, not 0 while its calls are to go through divert(). */
	const _Atomic uint8_t *diverts;
	/* What to call in place of `real`, straight away. `inside` is as before the call. */
	void *(*divert)(unsigned int function, void *real, unsigned int inside);
	/*
	 * For a function that is only timed, returns a thunk for its slot's detour; otherwise NULL.
	 * The thunk calls the wrapper or the real function, at half the cost of the slow path.
	 */
	void *(*quick_thunk)(unsigned int function);
	/* Takes over a client's socket, whose request has not been read. */
	void (*adopt)(struct own_fd socket);
	void (*start_with)(uint32_t overrides);
	void (*frame_ends)(void); /* without a swap, whose call the tools would have seen */
	/* Adds to the record of a frame that has ended. */
	void (*finish_frame)(struct shim_frame *frame);
	/* Called once that record is sent. `measures` is what control_serve() returned. */
	void (*next_frame)(const struct shim_frame *frame, uint32_t measures);
	void (*made_current)(void);
	void (*ranges_changed)(void);
	void (*frame_marked)(void); /* by gpa_capture_frame() */
	/* Drops every client and override, before a seccomp filter is installed. */
	void (*stop)(void);
};
