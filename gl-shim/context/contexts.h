/* The program's GL contexts, and which one each thread has made current. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "gl-shim/context/driver.h"
#include "shim-core/shim.h"

#define CONTEXTS_MAX 256

/* The last threads to start, oldest first. */
struct newest_threads {
	pid_t tids[8];
	unsigned int count;
};

/* A context is current on one thread at a time, and that thread owns all but the atomic part. */
struct context {
	void *_Atomic handle; /* NULL once it is destroyed */
	void *display;
	const void *near; /* as for driver_open() */
	struct driver driver;
	__typeof__(glGetString) *mesa_get_string; /* once described; NULL for another driver */
	const void *_Atomic released_by; /* stands for the thread that had it; NULL while current */
	_Atomic uint64_t queue_cpu_ns;   /* of queue_threads, as last read */
	struct newest_threads threads;   /* all that started with it */
	_Atomic unsigned int users;      /* the program until it destroys it, and that thread */
	enum window_system system;
	uint32_t serial; /* tells it from earlier contexts in this entry */
	uint32_t share_group;
	unsigned int pixel_buffers[2]; /* bound for packing, and for unpacking */
	uint32_t renderer;             /* its number, once it has been described */
	_Atomic uint8_t queue_threads, unchecked_threads; /* a bit for each of threads */
	bool is_described, is_software;
	uint64_t loop; /* for loop_of_thread() */
};

extern _Thread_local struct context *current_context __attribute__((visibility("hidden")));
/* The first entry stands for any context that the shim does not know, such as OSMesa's. */
extern struct context contexts[CONTEXTS_MAX] __attribute__((visibility("hidden")));

static inline struct context *context_current(void)
{
	return current_context ? current_context : contexts;
}

/* NULL if the driver made none, or there is no room. */
struct context *context_created(enum window_system system, void *display, void *handle,
				void *shares_with);
void context_destroyed(void *handle);
void contexts_destroyed_with(void *display);

/* A NULL handle releases the thread's context, if that belongs to this window system. */
void context_made_current(enum window_system system, void *display, void *handle, const void *near);

/* Iterates, from NULL to NULL, over the contexts that this thread released and none has taken. */
struct context *context_next_released(struct context *after);

/* Returns the current context's driver, or NULL. Do not call it between glBegin and glEnd. */
const struct driver *context_driver(void);

bool share_group_lives(uint32_t share_group);
