/* A run in a file: a recording, or another tool's log. It is read as a stream of events. */
#pragma once

#include <jansson.h>

#include "client/lines.h"

/* Beyond this, all further windows of a process are read as one. */
#define RUN_WINDOWS_MAX 131072
#define RUN_PROCESSES_MAX 16384
#define RUN_COUNTERS_MAX 64
#define RUN_METRICS_MAX 16384
#define RUN_TIME_UNKNOWN UINT64_MAX
/* Of any time or length: 146 years, so that no sum of two overflows. */
#define RUN_TIME_MAX_US (UINT64_C(1) << 52)

struct run_window {
	int64_t pid; /* 0 if the file does not say */
	uint64_t id;
	uint64_t number, end_ns; /* of its last frame */
	uint64_t frames;         /* so far in this reading */
	uint64_t missing;        /* frames whose numbers were skipped */
	unsigned int marks;      /* of its next frame: bits of enum override */
	bool is_merged;          /* it stands for those beyond RUN_WINDOWS_MAX */
};

struct run_frame {
	size_t window; /* its place in the file's list */
	uint64_t number, end_ns;
	uint64_t time_ns, swap_ns; /* or RUN_TIME_UNKNOWN */
	const double *counters;    /* in the order of the file's "counters", or NULL */
	unsigned int marks;        /* bits of enum override */
};

/* Any of the functions may be NULL. What they are given is theirs only during the call. */
struct run_visitor {
	void *userdata;
	bool wants_counters;
	int (*frame)(void *userdata, const struct run_frame *frame);
	void (*stall)(void *userdata, const json_t *stall);
	void (*hitch)(void *userdata, size_t window, json_t *hitch);
	/* Given a path as in "gpus[ID].power_w", returns the tag for its values, or -1 for none. */
	int (*metric)(void *userdata, const char *path);
	void (*value)(void *userdata, int tag, uint64_t time_ns, double value);
	void (*region)(void *userdata, const json_t *region);
};

struct run_file {
	struct lines lines;
	const char *format; /* gpad, mangohud or presentmon */
	unsigned int readings;

	/* These are whole after the first reading, and later ones leave them alone. */
	json_t *about;
	json_t *processes, *gpus; /* objects, by pid and by id */
	json_t *notes;            /* sentences about what is missing or was left out */
	bool is_complete;
	bool is_sampled;    /* it has only some of the frames */
	bool lacks_hitches; /* the daemon found more than it could keep */

	struct run_window *windows;
	size_t window_count, window_capacity, last_window;
	json_t *window_places; /* by pid and id */
};

/* Close it even if this fails. */
int run_file_open(struct run_file *file, const char *path, struct client_error *error);
void run_file_close(struct run_file *file);

int run_file_read(struct run_file *file, const struct run_visitor *visitor,
		  struct client_error *error);

/* NULL if the file says nothing about it. */
json_t *run_file_process(const struct run_file *file, int64_t pid);

/* Grows an array with an item for each window, to hold this many. New items are zeroed. */
#define RUN_WINDOWS_GROW(array, capacity, wanted) \
	run_windows_grow((void **)&(array), &(capacity), wanted, sizeof(*(array)))
int run_windows_grow(void **array, size_t *capacity, size_t wanted, size_t item_size);

/* The rest is for the readers of each format. */
int recording_read(struct run_file *file, const struct run_visitor *visitor,
		   struct client_error *error);
int frame_csv_read(struct run_file *file, const struct run_visitor *visitor,
		   struct client_error *error);

void run_file_note(struct run_file *file, const char *format, ...) _printf_(2, 3);
void run_file_describe_process(struct run_file *file, int64_t pid, json_t *about);

/*
 * Finds or adds it, and returns its place. Only the first reading adds any, so a window that a
 * growing file has gained since gives -ENOENT, with no error set: its lines are to be skipped.
 */
int run_file_window(struct run_file *file, int64_t pid, uint64_t id, struct client_error *error);

int run_file_emit_frame(struct run_file *file, const struct run_visitor *visitor,
			const struct run_frame *frame, struct client_error *error);
