/* The threads on which Mesa runs the program's GL calls, and the CPU time that they use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum driver_thread_kind {
	DRIVER_QUEUE,    /* runs the queued calls: glthread, and Gallium's threaded context */
	DRIVER_COMPILER, /* compiles shaders, which a queued draw then waits for */
};

/* Looks through the process's threads, for the calling one. Returns whether any has a queue. */
bool driver_threads_find(void);

/* What those of a kind have used since the calling thread last asked. A system call for each. */
uint64_t driver_threads_take_cpu_ns(enum driver_thread_kind kind);
