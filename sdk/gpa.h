/*
 * Frames, regions and markers for gpad, and profiles, traces and captures from code. See gpa(3).
 *
 * There is no library to link with. Under 'gpactl run' these calls reach the shim, and anywhere
 * else they do nothing. Any thread may make them. With GPA_DISABLE defined, they compile to
 * nothing.
 *
 * SPDX-License-Identifier: MIT
 */
#ifndef GPA_H
#define GPA_H

#if !defined(__linux__) && !defined(GPA_DISABLE)
#define GPA_DISABLE
#endif

#ifndef GPA_DISABLE
#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#endif

/* The rest of this part is private. The numbers never change, and a shim ignores unknown ones. */
enum gpa_request_ {
	GPA_REGION_BEGIN_ = 1,
	GPA_REGION_END_,
	GPA_MARKER_,
	GPA_PROFILE_START_,
	GPA_PROFILE_STOP_,
	GPA_TRACE_START_,
	GPA_TRACE_STOP_,
	GPA_CAPTURE_FRAME_,
	GPA_FRAME_END_
};

static inline int gpa_absent_(int request, const char *text)
{
	(void)request;
	(void)text;
	return 0;
}

#ifdef GPA_DISABLE
#define gpa_ask_ gpa_absent_
#else
static inline int gpa_ask_(int request, const char *text)
{
	static int (*found)(int, const char *);
	int (*entry)(int, const char *) = __atomic_load_n(&found, __ATOMIC_RELAXED);

	if (!entry) {
		int saved_errno = errno;
		void *self = dlopen(NULL, RTLD_LAZY);
		void *symbol = self ? dlsym(self, "gpa_shim_entry") : NULL;

		entry = gpa_absent_;
		if (symbol)
			memcpy(&entry, &symbol, sizeof(entry));
		else
			dlerror();
		__atomic_store_n(&found, entry, __ATOMIC_RELAXED);
		errno = saved_errno;
	}
	return entry(request, text);
}
#endif

/* Whether the program runs under the shim. */
static inline int gpa_is_active(void)
{
	return gpa_ask_(0, "");
}

/* Ends a frame of this thread's loop. It is ignored in a program that swaps or presents. */
static inline void gpa_frame_end(void)
{
	gpa_ask_(GPA_FRAME_END_, "");
}

/* Ends a frame of the loop with this name, from whichever thread, and beside any swaps. */
static inline void gpa_frame_end_named(const char *loop)
{
	gpa_ask_(GPA_FRAME_END_, loop);
}

/* Regions nest, and end on the thread that began them. The name is copied, up to 63 bytes. */
static inline void gpa_region_begin(const char *name)
{
	gpa_ask_(GPA_REGION_BEGIN_, name);
}

static inline void gpa_region_end(void)
{
	gpa_ask_(GPA_REGION_END_, "");
}

/* A named instant. */
static inline void gpa_marker(const char *name)
{
	gpa_ask_(GPA_MARKER_, name);
}

/* 'gpactl profile --marked' records only the calls between these two, of all threads. */
static inline void gpa_profile_start(void)
{
	gpa_ask_(GPA_PROFILE_START_, "");
}

static inline void gpa_profile_stop(void)
{
	gpa_ask_(GPA_PROFILE_STOP_, "");
}

/* Likewise for 'gpactl trace --marked'. */
static inline void gpa_trace_start(void)
{
	gpa_ask_(GPA_TRACE_START_, "");
}

static inline void gpa_trace_stop(void)
{
	gpa_ask_(GPA_TRACE_STOP_, "");
}

/* 'gpactl capture --marked' saves this frame if nothing of it is drawn yet, or else the next. */
static inline void gpa_capture_frame(void)
{
	gpa_ask_(GPA_CAPTURE_FRAME_, "");
}

#endif
