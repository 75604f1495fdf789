/* The shaders that are to be analysed, from files or from a capture. */
#pragma once

#include "client/frame.h"

#define SHADERS_MAX 4096U

struct shader {
	char *name; /* its file, or such as "program 4" */
	enum shader_stage stage;
	bool is_es; /* which matters only if it has no #version */
	/* A stage of a program can be linked from several. Lines count on from one to the next. */
	json_t *sources;
	json_t *uses;  /* in a capture: "file", "programs", "item_count" and "time_ms"; or NULL */
	char *missing; /* why there is no source, or NULL */
};

/* Starts zeroed. */
struct shaders {
	struct shader *list;
	size_t count, capacity;
};

void shaders_done(struct shaders *self);

struct shader_choice {
	const char *stage; /* for a file of GLSL, if its name is not to tell; else the only one */
	int64_t program, item; /* of a capture, or 0 for all */
	bool is_es;
};

/* A file of GLSL, or a capture: its different shaders, those of the costliest program first. */
int shaders_add(struct shaders *self, const char *path, const struct shader_choice *choice,
		struct client_error *error);

/* As one text, with plain line feeds. The caller frees it. */
char *shader_text(const struct shader *shader);

/* By that name, or with none, by the ending of the file's. */
int shader_stage_of(const char *path, const char *name, enum shader_stage *ret,
		    struct client_error *error);

/* Line for line, so that a compiler's numbers are the file's. `ret` starts zeroed. */
int shader_read(const char *path, char ret[static SHADER_BYTES_MAX + 1],
		struct client_error *error);
