/* What the parts of a Perfetto trace share: the numbers of its tracks, and how an event is written.
 */
#pragma once

#include "client/recording/run-file.h"

/* Above any real pid or tid. Slices on one track must nest, so a window has several. */
#define MACHINE_PID 0x40000000
#define UNNAMED_PID (MACHINE_PID + 1)
#define FIRST_TRACK (MACHINE_PID + 2)
#define WINDOW_TRACKS (RUN_WINDOWS_MAX + RUN_PROCESSES_MAX + 1)
#define FIRST_OVERRIDE_TRACK (FIRST_TRACK + 2 * WINDOW_TRACKS)
#define FIRST_REGION_TRACK (FIRST_OVERRIDE_TRACK + WINDOW_TRACKS)
#define FIRST_BESIDE_TRACK (FIRST_REGION_TRACK + TID_MAX)
#define FIRST_STACK_TRACK (FIRST_BESIDE_TRACK + WINDOW_TRACKS)
#define FIRST_GPU_TRACK (FIRST_STACK_TRACK + WINDOW_TRACKS)
#define TID_MAX (1 << 22)

static inline int64_t trace_pid(int64_t pid)
{
	return pid > 0 && pid < MACHINE_PID ? pid : UNNAMED_PID;
}

/* Consumes the reference to `event`. */
void trace_write(FILE *out, json_t *event);

/* Names a thread's track, or with a tid of 0 the process. */
void trace_name(FILE *out, int64_t pid, int64_t tid, const char *name);
