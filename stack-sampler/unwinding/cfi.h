/* One step of unwinding: from a frame's registers to its caller's, by DWARF's call frame rules. */
#pragma once

#include <elfutils/libdw.h>

#include "stack-sampler/sampling/sample.h"

enum step_result {
	STEP_DONE,
	STEP_AT_ROOT,
	STEP_NEEDS_FRAME_POINTER, /* which is not among the known registers */
	STEP_FAILED,
};

enum step_result cfi_step(Dwarf_Frame *rules, const struct stack_sample *sample,
			  struct register_names names, const struct register_set *frame,
			  struct register_set *ret_caller);
