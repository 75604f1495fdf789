/* A recording or a log as JSON for the dashboard. It is written as it is read. */
#pragma once

#include <stdint.h>

#include "client/recording/run-file.h"

/*
 * What the file says of the run, its processes with their counts of frames and the most gaps that
 * those can have, and its "samples": each is a time, and then pairs of a place in "paths" and a
 * value.
 */
int run_view_outline(const char *path, FILE *out, struct client_error *error);

/*
 * The "report" on one process, with its "pid", its "windows" and which of them are chosen, and
 * the "hitches" that the report found although they have no line. A negative `pid` is for the
 * process that a report would choose. Unless `window` is NAN, it alone is chosen.
 */
int run_view_summary(const char *path, int64_t pid, double window, FILE *out,
		     struct client_error *error);

/*
 * A page of one process's frames in the API's rows, from the one at a place on, with the
 * "hitches" and "stalls" that the file has among them. With NO_SERIES they are of the series
 * that a report is about.
 */
int run_view_process(const char *path, int64_t pid, enum run_series series, uint64_t first,
		     FILE *out, struct client_error *error);

/* The "jobs" and "vblanks" that touch a span, as the API gives them, and whether there are "more".
 */
int run_view_gpu_jobs(const char *path, int64_t from_us, int64_t to_us, FILE *out,
		      struct client_error *error);
