/* Writes a recording. docs/recordings.md has the format. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "client/error.h"
#include "common/frame-columns.h"

#define RECORDING_MAGIC "gpad-recording "
#define RECORDING_VERSION 1

struct recording {
	const char *path;
	FILE *file;
	int fd, failure; /* the errno of the first write that failed */
	bool was_created, has_begun;
	json_t *columns; /* each metric's place in a sample, by its path */
	double *values;  /* of the sample that is being put together */
	size_t value_count, value_capacity;
	uint64_t sample_us;
	uint64_t refused_values;
};

/* Opens the file now, so that a bad path is known before the run, but leaves what it holds. */
int recording_open(struct recording *recording, const char *path, struct client_error *error);

/* Replaces what it held. */
void recording_begin(struct recording *recording, json_t *about);

/* A line that begins with this word. */
void recording_add(struct recording *recording, const char *word, const json_t *object);

void recording_add_frame(struct recording *recording, pid_t pid,
			 const double row[static FRAME_COLUMNS]);

/* Parts of a snapshot that have the same time make one sample. */
void recording_add_sample(struct recording *recording, json_t *snapshot);

/* Whether everything so far has reached the file. */
int recording_flush(struct recording *recording, struct client_error *error);
int recording_end(struct recording *recording, const json_t *about, struct client_error *error);

/* Removes a new file that was never begun. */
void recording_close(struct recording *recording);
