/* A recording or a log as JSON for the dashboard. It is written as it is read. */
#pragma once

#include <stdint.h>

#include "client/error.h"

/*
 * What the file says of the run, its processes with their counts of frames, and its "samples":
 * each is a time, and then pairs of a place in "paths" and a value.
 */
int run_view_outline(const char *path, FILE *out, struct client_error *error);

/*
 * A page of one process's frames in the API's rows, from the one at a place on, with the
 * "hitches" and "stalls" that the file has among them.
 */
int run_view_process(const char *path, int64_t pid, uint64_t first, FILE *out,
		     struct client_error *error);
