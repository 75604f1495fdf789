/*
 * The hand-written wrappers, for calls whose results the shim needs. entry.S jumps here with
 * shim_thread.real set. Handles are opaque, so the X11 and EGL headers are not needed.
 */
#pragma once

#include <stdint.h>

typedef unsigned long xid;

void *hook_get_proc(const char *name);
#define hook_glXGetProcAddress hook_get_proc
#define hook_eglGetProcAddress hook_get_proc

/* Does all that a swap's hook does, for a frame of this loop that ends without one. */
void end_gl_frame(uint64_t loop);

void hook_glXSwapBuffers(void *display, xid drawable);
int64_t hook_glXSwapBuffersMscOML(void *display, xid drawable, int64_t target, int64_t divisor,
				  int64_t remainder);
unsigned int hook_eglSwapBuffers(void *display, void *surface);
unsigned int hook_eglSwapBuffersWithDamageKHR(void *display, void *surface, const int *rects,
					      int count);
unsigned int hook_eglSwapBuffersWithDamageEXT(void *display, void *surface, const int *rects,
					      int count);
void hook_glFrameTerminatorGREMEDY(void); /* in frame-ends.c */
void hook_glXDestroyWindow(void *display, xid window);
unsigned int hook_eglDestroySurface(void *display, void *surface);

int hook_glXMakeCurrent(void *display, xid drawable, void *context);
int hook_glXMakeContextCurrent(void *display, xid draw, xid read, void *context);
#define hook_glXMakeCurrentReadSGI hook_glXMakeContextCurrent
unsigned int hook_eglMakeCurrent(void *display, void *draw, void *read, void *context);
unsigned int hook_eglReleaseThread(void);

void *hook_glXCreateContext(void *display, void *visual, void *share, int direct);
void *hook_glXCreateNewContext(void *display, void *config, int type, void *share, int direct);
#define hook_glXCreateContextWithConfigSGIX hook_glXCreateNewContext
void *hook_glXCreateContextAttribsARB(void *display, void *config, void *share, int direct,
				      const int *attributes);
void *hook_eglCreateContext(void *display, void *config, void *share, const int *attributes);
void hook_glXDestroyContext(void *display, void *context);
unsigned int hook_eglDestroyContext(void *display, void *context);
unsigned int hook_eglTerminate(void *display);

unsigned int hook_glCreateShaderProgramv(unsigned int stage, int count, const char *const *texts);
