/* A file that is replaced only once all of its new content has been written. */
#pragma once

#include "client/error.h"

struct output_file {
	const char *path;
	FILE *stream;
	char *target, *temporary; /* NULL where the stream is the destination itself */
};

/* "-" is standard output. `input`, a path or "-" too, must not be replaced. */
int output_file_open(struct output_file *file, const char *path, const char *input,
		     struct client_error *error);
int output_file_commit(struct output_file *file, struct client_error *error);

/* Without a commit, it leaves the old content. */
void output_file_close(struct output_file *file);
