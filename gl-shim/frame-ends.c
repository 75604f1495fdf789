/* Decides whether a call that is no swap ends a frame, in which loop, and for which API. */
#include "gl-shim/frame-ends.h"

#include "gl-shim/context/contexts.h"
#include "gl-shim/entry/diverts.h"
#include "gl-shim/entry/slots.h"
#include "gl-shim/hooks.h"
#include "gl-shim/libc/loader.h"
#include "gl-shim/terminator.h"
#include "shim-core/frames.h"
#include "shim-core/loops.h"
#include "shim-core/regions.h"
#include "shim-core/renderers.h"
#include "shim-core/sandbox.h"

static const struct layer_services *_Atomic layer;

/* A program may make both calls in each frame, so only the first that it makes counts. */
static _Atomic enum end_call {
	END_UNDECIDED,
	END_BY_HEADER,
	END_BY_TERMINATOR,
} counted_call;

void frame_ends_use_layer(const struct layer_services *services)
{
	layer = services;
}

static bool program_swaps(void)
{
	return has_swapped() || (layer && layer->has_had_swapchain());
}

/* Inside a swap, the caller is an overlay or a driver. */
static bool may_end_frame(void)
{
	return !counts_are_muted() && sandbox->allows_frame();
}

static bool counts(enum end_call call)
{
	enum end_call first = END_UNDECIDED;

	if (program_swaps() || !may_end_frame())
		return false;
	return atomic_compare_exchange_strong(&counted_call, &first, call) || first == call;
}

static void end_other_frame(enum swap_call call, uint64_t loop)
{
	struct shim_frame frame = { 0 };
	struct shim_renderer renderer;
	struct swap swap = swap_begin(call, loop);

	if (call == SWAP_NONE_VULKAN) {
		frame.builds = layer->builds();
		frame.renderer = layer->renderer(&renderer) ? (uint8_t)renderers_add(&renderer) : 0;
	}
	swap_end(&swap, &frame, regions_send_open);
}

/* With no context on this thread, GL can still be what the program's other threads draw with. */
static void end_frame(uint64_t loop)
{
	if (current_context || (!layer && counts_exist()))
		end_gl_frame(loop);
	else
		end_other_frame(layer ? SWAP_NONE_VULKAN : SWAP_NONE, loop);
}

static void end_own_frame(void)
{
	end_frame(loop_of_thread(current_context ? &current_context->loop : NULL));
}

/* Beside swaps, a named loop leaves the counters and the tools to them. */
void frame_end_from_header(const char *loop)
{
	if (!loop || !*loop) {
		if (counts(END_BY_HEADER))
			end_own_frame();
	} else if (may_end_frame()) {
		if (program_swaps())
			end_other_frame(SWAP_NONE, loop_named(loop));
		else
			end_frame(loop_named(loop));
	}
}

/* A tracer has its own dlopen, and its own use for the terminator. */
static bool belongs_to_tracer(const void *function)
{
	static _Thread_local const void *last;
	static _Thread_local bool answer;
	struct object object;

	if (function == last)
		return answer;
	SYSTEM_CALLS_OR_RETURN(false);
	last = function;
	answer = loader_object_at(function, &object) &&
		 (uintptr_t)loader_find_in(object.path, "dlopen") - object.start < object.size;
	return answer;
}

/* The tools see the call all the same. */
static void *without_driver(void)
{
	unsigned int function = (unsigned int)function_find("glFrameTerminatorGREMEDY");

	return tools_want(function) ? tools_divert(function, terminator_stand_in)
				    : (void *)terminator_stand_in;
}

/* Mesa answers with GL_INVALID_OPERATION, so it gets only the calls that mean nothing here. */
void hook_glFrameTerminatorGREMEDY(void)
{
	KEEP_ERRNO_IN_SCOPE;
	void (*real)(void) = shim_thread.real;
	const void *behind = tools_look_behind(real);
	bool ends_frame = counts(END_BY_TERMINATOR);
	struct thread_counts *own_counts;

	if (!counts_are_muted() && (!program_swaps() || terminator_was_offered()) &&
	    !belongs_to_tracer(behind))
		real = without_driver();
	own_counts = counts_mute();
	real();
	counts_use(own_counts);
	if (ends_frame)
		end_own_frame();
}

/* The parent's Vulkan devices are of no use to the child. */
static void forget_parent(void)
{
	layer = NULL;
	counted_call = END_UNDECIDED;
}

AFTER_FORK(forget_parent)
