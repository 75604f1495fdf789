/*
 * A process can hold several functions of one name: a bundled EGL beside the system's, or a
 * tracer's in front of the driver's. So each one that is looked up gets a wrapper of its own,
 * tied to it for good. No call ever reaches the wrong library, and no chain can become a loop.
 *
 * Handles are opaque here, which spares the shim the X11 and EGL headers.
 */
#include "gl-shim/hooks.h"

#include <string.h>

#include "gl-shim/frames.h"
#include "gl-shim/loader.h"
#include "gl-shim/shim.h"

#define WRAPPERS 8
#define CALL_SITES 16

struct hook {
	const char *name;
	void *const *wrappers;
	void *_Atomic wrapped[WRAPPERS];
	/* What the exported function calls. Two plug-ins can be linked with different libraries. */
	struct call_site {
		const void *_Atomic caller;
		void *_Atomic real;
	} sites[CALL_SITES];
};

typedef void glx_swap_fn(void *display, unsigned long drawable);
typedef unsigned int egl_swap_fn(void *display, void *surface);
typedef unsigned int egl_damage_fn(void *display, void *surface, const int *rects, int count);
typedef void *get_proc_fn(const char *name);

static void glx_swap(glx_swap_fn *real, void *display, unsigned long drawable)
{
	struct swap swap = swap_begin(SWAP_GLX, drawable);

	real(display, drawable);
	swap_end(&swap, true);
}

static unsigned int egl_swap(egl_swap_fn *real, void *display, void *surface)
{
	struct swap swap = swap_begin(SWAP_EGL, (uintptr_t)surface);
	unsigned int succeeded = real(display, surface);

	swap_end(&swap, succeeded);
	return succeeded;
}

static unsigned int egl_damage(egl_damage_fn *real, enum swap_call call, void *display,
			       void *surface, const int *rects, int count)
{
	struct swap swap = swap_begin(call, (uintptr_t)surface);
	unsigned int succeeded = real(display, surface, rects, count);

	swap_end(&swap, succeeded);
	return succeeded;
}

static void *get_proc(get_proc_fn *real, const char *name)
{
	void *function = real(name);
	struct hook *hook = function && name ? hook_find(name) : NULL;

	return hook ? hook_wrap(hook, function) : function;
}

/* clang-format off */
#define GLX_SWAP(function, real) \
	void function(void *display, unsigned long drawable) \
	{ glx_swap(real, display, drawable); }
#define EGL_SWAP(function, real) \
	unsigned int function(void *display, void *surface) \
	{ return egl_swap(real, display, surface); }
#define EGL_DAMAGE(function, real, call) \
	unsigned int function(void *display, void *surface, const int *rects, int count) \
	{ return egl_damage(real, call, display, surface, rects, count); }
#define EGL_DAMAGE_KHR(function, real) EGL_DAMAGE(function, real, SWAP_EGL_DAMAGE_KHR)
#define EGL_DAMAGE_EXT(function, real) EGL_DAMAGE(function, real, SWAP_EGL_DAMAGE_EXT)
#define GET_PROC(function, real) \
	void *function(const char *name) /* NOLINT(bugprone-macro-parentheses) */ \
	{ return get_proc(real, name); }

#define WRAPPER(fn, SHAPE, i) static SHAPE(fn##_##i, fn##_hook.wrapped[i])
#define HOOK(fn, SHAPE) \
	static struct hook fn##_hook; \
	WRAPPER(fn, SHAPE, 0) WRAPPER(fn, SHAPE, 1) WRAPPER(fn, SHAPE, 2) WRAPPER(fn, SHAPE, 3) \
	WRAPPER(fn, SHAPE, 4) WRAPPER(fn, SHAPE, 5) WRAPPER(fn, SHAPE, 6) WRAPPER(fn, SHAPE, 7) \
	static struct hook fn##_hook = { .name = #fn, .wrappers = (void *const[WRAPPERS]){ \
		fn##_0, fn##_1, fn##_2, fn##_3, fn##_4, fn##_5, fn##_6, fn##_7 } }

HOOK(glXSwapBuffers, GLX_SWAP);
HOOK(glXGetProcAddress, GET_PROC);
HOOK(glXGetProcAddressARB, GET_PROC);
HOOK(eglSwapBuffers, EGL_SWAP);
HOOK(eglSwapBuffersWithDamageKHR, EGL_DAMAGE_KHR);
HOOK(eglSwapBuffersWithDamageEXT, EGL_DAMAGE_EXT);
HOOK(eglGetProcAddress, GET_PROC);

static struct hook *const hooks[] = {
	&glXSwapBuffers_hook,
	&glXGetProcAddress_hook,
	&glXGetProcAddressARB_hook,
	&eglSwapBuffers_hook,
	&eglSwapBuffersWithDamageKHR_hook,
	&eglSwapBuffersWithDamageEXT_hook,
	&eglGetProcAddress_hook,
	NULL,
};
/* clang-format on */

struct hook *hook_find(const char *name)
{
	for (struct hook *const *hook = hooks; *hook; hook++)
		if (strcmp((*hook)->name, name) == 0)
			return *hook;
	return NULL;
}

void *hook_wrap(struct hook *hook, void *real)
{
	if (loader_is_shim(real))
		return real;
	for (size_t i = 0; i < WRAPPERS; i++) {
		void *held = NULL;

		if (atomic_compare_exchange_strong(&hook->wrapped[i], &held, real) || held == real)
			return hook->wrappers[i];
	}
	return real;
}

/* Call sites beyond the table's size share its last entry. */
static struct call_site *call_site(struct hook *hook, const void *caller)
{
	struct call_site *site = hook->sites;

	for (; site < hook->sites + CALL_SITES - 1; site++) {
		const void *held = site->caller;

		if ((!held && atomic_compare_exchange_strong(&site->caller, &held, caller)) ||
		    held == caller)
			break;
	}
	return site;
}

/* NULL when a weak reference found the shim's export with no GL library behind it. */
static void *linked(struct hook *hook, const void *caller)
{
	struct call_site *site = call_site(hook, caller);

	if (!site->real) {
		int saved_errno = errno;

		site->real = loader_find_anywhere(hook->name, caller);
		errno = saved_errno;
	}
	return site->real;
}

#define LINKED(fn) linked(&fn##_hook, __builtin_return_address(0))

SHIM_EXPORT glx_swap_fn glXSwapBuffers;
SHIM_EXPORT egl_swap_fn eglSwapBuffers;
SHIM_EXPORT get_proc_fn glXGetProcAddress, glXGetProcAddressARB, eglGetProcAddress;

void glXSwapBuffers(void *display, unsigned long drawable)
{
	glx_swap_fn *real = LINKED(glXSwapBuffers);

	if (real)
		glx_swap(real, display, drawable);
}

unsigned int eglSwapBuffers(void *display, void *surface)
{
	egl_swap_fn *real = LINKED(eglSwapBuffers);

	return real ? egl_swap(real, display, surface) : 0;
}

void *glXGetProcAddress(const char *name)
{
	get_proc_fn *real = LINKED(glXGetProcAddress);

	return real ? get_proc(real, name) : NULL;
}

void *glXGetProcAddressARB(const char *name)
{
	get_proc_fn *real = LINKED(glXGetProcAddressARB);

	return real ? get_proc(real, name) : NULL;
}

void *eglGetProcAddress(const char *name)
{
	get_proc_fn *real = LINKED(eglGetProcAddress);

	return real ? get_proc(real, name) : NULL;
}
