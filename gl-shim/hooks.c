/* Wraps swaps, and the calls that create, bind and destroy contexts and surfaces. */
#include "gl-shim/hooks.h"

#include <string.h>

#include "gl-shim/calls/counters.h"
#include "gl-shim/calls/sources.h"
#include "gl-shim/context/describe.h"
#include "gl-shim/entry/lookups.h"
#include "gl-shim/entry/slots.h"
#include "gl-shim/queries/gpu-frames.h"
#include "gl-shim/queries/queries.h"
#include "gl-shim/terminator.h"
#include "gl-shim/timing/call-log.h"
#include "gl-shim/timing/driver-threads.h"
#include "gl-shim/timing/queued-calls.h"
#include "gl-shim/timing/timing.h"
#include "gl-shim/tools.h"
#include "shim-core/control.h"
#include "shim-core/frames.h"
#include "shim-core/front-end.h"
#include "shim-core/regions.h"
#include "shim-core/sandbox.h"

const struct front_end front_end = { .hello_flags = SHIM_TAKES_CLIENTS };

static const struct control_ops control_ops = { queries_can_call, queries_offer, tools_load,
						tools_hand_over };

/* One call can pass through several layers and be seen in each. Only the outermost matters. */
struct hooked {
	void *real;
	const void *near; /* as for driver_open() */
	bool is_outermost;
	struct thread_counts *counts;
};

static SWAP_CODE struct hooked hook_enter(void)
{
	bool is_outermost = !counts_are_muted();
	struct hooked call = { shim_thread.real, shim_thread.real, is_outermost, counts_mute() };

	/* Only the slow path keeps an overlay's calls from the tools. */
	if (loaded_tools) {
		call.near = tools_look_behind(call.real);
		shim_thread.fast_counts = NULL;
	}
	return call;
}

static void hook_leave(const struct hooked *call)
{
	counts_use(call->counts);
}

/* Declares `call`, and `real` with the type of the hook. */
#define ENTER(hook) \
	__attribute__((cleanup(hook_leave))) const struct hooked call = hook_enter(); \
	__typeof__(hook) *real = call.real

void *hook_get_proc(const char *name)
{
	__typeof__(hook_get_proc) *real = shim_thread.real;
	void *found = real(name);

	if (!found && terminator_was_offered() && name &&
	    strcmp(name, "glFrameTerminatorGREMEDY") == 0)
		return slot_wrap((unsigned int)function_find(name), terminator_stand_in);
	return lookup_wrap(name, found, __builtin_return_address(0));
}

static SWAP_CODE struct swap before_swap(const struct hooked *call, enum swap_call which,
					 uint64_t surface)
{
	struct swap swap = { 0 };

	if (!call->is_outermost || !sandbox->allows_frame())
		return swap;
	if (current_context && !current_context->is_described && !shim_thread.in_begin)
		describe_context(current_context, call->near);
	if (current_context && driver_threads_serve(current_context) && !shim_thread.is_threaded)
		queued_calls_start();
	queries_pause();
	swap = swap_begin(which, surface);
	if (shim_thread.has_pending_work)
		queued_calls_before_swap();
	return swap;
}

static void send_details(const struct shim_frame *frame)
{
	if (shim_thread.has_calls_to_send)
		call_log_send(frame);
	if (shim_thread.is_threaded)
		queued_calls_end_frame(frame);
	regions_send_open(frame);
}

static SWAP_CODE bool after_swap(const struct hooked *call, const struct swap *swap, bool succeeded)
{
	KEEP_ERRNO_IN_SCOPE;
	struct shim_frame frame = { .renderer = (uint8_t)context_current()->renderer };
	uint32_t measures;
	bool has_details;

	if (!call->is_outermost)
		return succeeded;
	/* Any EGL call here would reset the error that the program is about to read. */
	if (!succeeded || !swap->surface || !sandbox->allows_clock()) {
		gpu_frame_invalidate(GPU_MEASURES);
		return succeeded;
	}
	counts_collect(swap->called_ns, &frame);
	frame.flags = timing_covers_all() ? FRAME_ALL_CALLS_TIMED : 0;
	if (loaded_tools)
		tools_finish_frame(&frame);
	has_details = shim_thread.has_calls_to_send || core_thread.open_regions ||
		      shim_thread.is_threaded;
	swap_end(swap, &frame, has_details ? send_details : NULL);
	shim_thread.last_frame = frame.number;
	measures = control_serve(&control_ops, swap->called_ns, call->near);
	if (loaded_tools)
		tools_next_frame(&frame, measures);
	timing_next_frame(measures & MEASURE_CALLS);
	gpu_frame_next(&frame, measures & GPU_MEASURES);
	queries_resume(call->near);
	return true;
}

void end_gl_frame(uint64_t loop)
{
	struct hooked call = { .near = context_current()->near, .is_outermost = true };
	struct swap swap;

	if (!shim_thread.counts)
		counts_attach();
	call.counts = counts_mute();
	if (loaded_tools) {
		shim_thread.fast_counts = NULL;
		tools_frame_ends();
	}
	/* A swap waits for a threaded driver's queue anyway. This must not. */
	shim_thread.has_pending_work = false;
	swap = before_swap(&call, SWAP_NONE_GL, loop);
	after_swap(&call, &swap, true);
	hook_leave(&call);
}

SWAP_CODE void hook_glXSwapBuffers(void *display, xid drawable)
{
	ENTER(hook_glXSwapBuffers);
	struct swap swap = before_swap(&call, SWAP_GLX, drawable);

	real(display, drawable);
	after_swap(&call, &swap, true);
}

SWAP_CODE int64_t hook_glXSwapBuffersMscOML(void *display, xid drawable, int64_t target,
					    int64_t divisor, int64_t remainder)
{
	ENTER(hook_glXSwapBuffersMscOML);
	struct swap swap = before_swap(&call, SWAP_GLX_MSC, drawable);
	int64_t result = real(display, drawable, target, divisor, remainder);

	after_swap(&call, &swap, result >= 0);
	return result;
}

SWAP_CODE unsigned int hook_eglSwapBuffers(void *display, void *surface)
{
	ENTER(hook_eglSwapBuffers);
	struct swap swap = before_swap(&call, SWAP_EGL, (uintptr_t)surface);

	return after_swap(&call, &swap, real(display, surface));
}

static SWAP_CODE unsigned int swap_with_damage(enum swap_call which, void *display, void *surface,
					       const int *rects, int count)
{
	ENTER(hook_eglSwapBuffersWithDamageKHR);
	struct swap swap = before_swap(&call, which, (uintptr_t)surface);

	return after_swap(&call, &swap, real(display, surface, rects, count));
}

SWAP_CODE unsigned int hook_eglSwapBuffersWithDamageKHR(void *display, void *surface,
							const int *rects, int count)
{
	return swap_with_damage(SWAP_EGL_DAMAGE_KHR, display, surface, rects, count);
}

SWAP_CODE unsigned int hook_eglSwapBuffersWithDamageEXT(void *display, void *surface,
							const int *rects, int count)
{
	return swap_with_damage(SWAP_EGL_DAMAGE_EXT, display, surface, rects, count);
}

void hook_glXDestroyWindow(void *display, xid window)
{
	ENTER(hook_glXDestroyWindow);

	surface_forget(window);
	real(display, window);
}

unsigned int hook_eglDestroySurface(void *display, void *surface)
{
	ENTER(hook_eglDestroySurface);

	surface_forget((uintptr_t)surface);
	return real(display, surface);
}

static void before_switch(const struct hooked *call)
{
	if (call->is_outermost)
		queries_pause();
}

static bool after_switch(const struct hooked *call, enum window_system system, void *display,
			 void *context, bool succeeded)
{
	if (call->is_outermost && succeeded) {
		context_made_current(system, display, context, call->near);
		if (context)
			tools_made_current();
		queries_resume(call->near);
	} else if (call->is_outermost) {
		gpu_frame_invalidate(GPU_MEASURES);
	}
	return succeeded;
}

int hook_glXMakeCurrent(void *display, xid drawable, void *context)
{
	ENTER(hook_glXMakeCurrent);

	before_switch(&call);
	return after_switch(&call, SYSTEM_GLX, display, context, real(display, drawable, context));
}

int hook_glXMakeContextCurrent(void *display, xid draw, xid read, void *context)
{
	ENTER(hook_glXMakeContextCurrent);

	before_switch(&call);
	return after_switch(&call, SYSTEM_GLX, display, context,
			    real(display, draw, read, context));
}

unsigned int hook_eglMakeCurrent(void *display, void *draw, void *read, void *context)
{
	ENTER(hook_eglMakeCurrent);

	before_switch(&call);
	return after_switch(&call, SYSTEM_EGL, display, context,
			    real(display, draw, read, context));
}

unsigned int hook_eglReleaseThread(void)
{
	ENTER(hook_eglReleaseThread);

	before_switch(&call);
	return after_switch(&call, SYSTEM_EGL, NULL, NULL, real());
}

static struct newest_threads before_creation(const struct hooked *call)
{
	return call->is_outermost ? driver_threads_before_context() : (struct newest_threads){ 0 };
}

static void *created(const struct hooked *call, const struct newest_threads *before,
		     enum window_system system, void *display, void *share, void *handle)
{
	struct context *context =
		call->is_outermost ? context_created(system, display, handle, share) : NULL;

	if (context)
		driver_threads_after_context(context, before);
	return handle;
}

void *hook_glXCreateContext(void *display, void *visual, void *share, int direct)
{
	ENTER(hook_glXCreateContext);
	const struct newest_threads before = before_creation(&call);

	return created(&call, &before, SYSTEM_GLX, display, share,
		       real(display, visual, share, direct));
}

void *hook_glXCreateNewContext(void *display, void *config, int type, void *share, int direct)
{
	ENTER(hook_glXCreateNewContext);
	const struct newest_threads before = before_creation(&call);

	return created(&call, &before, SYSTEM_GLX, display, share,
		       real(display, config, type, share, direct));
}

void *hook_glXCreateContextAttribsARB(void *display, void *config, void *share, int direct,
				      const int *attributes)
{
	ENTER(hook_glXCreateContextAttribsARB);
	const struct newest_threads before = before_creation(&call);

	return created(&call, &before, SYSTEM_GLX, display, share,
		       real(display, config, share, direct, attributes));
}

void *hook_eglCreateContext(void *display, void *config, void *share, const int *attributes)
{
	ENTER(hook_eglCreateContext);
	const struct newest_threads before = before_creation(&call);

	return created(&call, &before, SYSTEM_EGL, display, share,
		       real(display, config, share, attributes));
}

/* Forgotten first: once it is gone, another thread's new context can have the same handle. */
void hook_glXDestroyContext(void *display, void *context)
{
	ENTER(hook_glXDestroyContext);

	context_destroyed(context);
	real(display, context);
}

unsigned int hook_eglDestroyContext(void *display, void *context)
{
	ENTER(hook_eglDestroyContext);

	context_destroyed(context);
	return real(display, context);
}

unsigned int hook_eglTerminate(void *display)
{
	ENTER(hook_eglTerminate);

	contexts_destroyed_with(display);
	return real(display);
}

/* The shader is deleted before this returns, so its source is taken from the arguments. */
unsigned int hook_glCreateShaderProgramv(unsigned int stage, int count, const char *const *texts)
{
	__typeof__(hook_glCreateShaderProgramv) *real = shim_thread.real;
	GLuint program;

	count_add(EXTRA_LINKS, 1);
	program = real(stage, count, texts);
	if (program)
		note_program_link(program);
	sources_keep_texts(program, stage, count, texts);
	return program;
}
