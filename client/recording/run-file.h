/* A run in a file: a recording, or another tool's log. It is read as a stream of events. */
#pragma once

#include "client/files/lines.h"
#include "client/recording/events.h"
#include "client/recording/gpu-events.h"

#define RECORDING_VERSION 1

/* Beyond this, all further windows of a process are read as one. */
#define RUN_WINDOWS_MAX 131072
#define RUN_PROCESSES_MAX 16384
#define RUN_COUNTERS_MAX 64
#define RUN_METRICS_MAX 16384
#define RUN_TIME_UNKNOWN UINT64_MAX
/* The limit of any time or duration: 146 years, so that no sum of two overflows. */
#define RUN_TIME_MAX_US (UINT64_C(1) << 52)

/* A run's frames, as they are timed at three places. Only PresentMon's kind of log has all. */
enum run_series {
	SERIES_RENDERED,  /* the program's own frames, without generated ones */
	SERIES_PRESENTED, /* from one present call to the next, of generated frames too */
	SERIES_DISPLAYED, /* from one change of the screen to the next */
	RUN_SERIES,
	NO_SERIES = RUN_SERIES,
};

const char *run_series_name(enum run_series series);

/* NO_SERIES if none has that name. */
enum run_series run_series_named(const char *name);

struct run_window {
	int64_t pid; /* 0 if the file does not say */
	uint64_t id;
	uint64_t number, end_ns; /* of its last frame */
	uint64_t frames;         /* so far in this reading */
	uint64_t missing;        /* frames whose numbers were skipped */
	unsigned int marks;      /* of its next frame: bits of enum override */
	bool is_merged;          /* it stands for those beyond RUN_WINDOWS_MAX */

	/* These are known before its first frame. All but the last hold for its whole process. */
	enum run_series series;   /* the one that a visitor's frame() and hitch() get */
	unsigned int series_bits; /* those that a log of presents has; 0 for other files */
	bool has_generated;       /* the log marks some frames as generated */
	bool has_driver_frames;   /* some of those came from the driver, with no present */
	bool has_bursts;          /* presents come together, and are displayed one by one */
	uint64_t rows;            /* in a log of presents */
};

/* The series that is worth showing beside the window's own, or NO_SERIES. */
enum run_series run_series_beside(const struct run_window *window);

/* In a sampled log it is a row: `end_ns` is the row's time, and `time_ns` what was sampled then. */
struct run_frame {
	size_t window; /* its place in the file's list */
	uint64_t number, end_ns;
	uint64_t time_ns, swap_ns; /* or RUN_TIME_UNKNOWN */
	const double *counters;    /* in the order of the file's "counters", or NULL */
	unsigned int marks;        /* bits of enum override */
};

/* A row of a log of presents, such as PresentMon's. */
struct run_present {
	size_t window;
	/* A frame's time is RUN_TIME_UNKNOWN if the row does not end one of that series. */
	struct run_frame frames[RUN_SERIES];
	bool is_dropped; /* it was never displayed */

	/* The row in the terms of PresentMon 2.3.1, with NAN or "" for what it lacks. */
	double start_ms, app_start_ms, presents_ms, in_present_ms, display_change_ms, multiplier;
	const char *frame_type;
};

/* Any callback may be NULL. Its arguments last only for the call. It can fail only with -ENOMEM. */
struct run_visitor {
	void *userdata;
	bool wants_counters;
	int (*frame)(void *userdata, const struct run_frame *frame);
	void (*stall)(void *userdata, const struct run_span *stall);
	int (*hitch)(void *userdata, size_t window, const struct run_hitch *hitch);
	/* Given a path as in "gpus[ID].power_w", returns the tag for its values, or -1 for none. */
	int (*metric)(void *userdata, const char *path);
	void (*value)(void *userdata, int tag, uint64_t time_ns, double value);
	void (*region)(void *userdata, const struct run_span *region);
	int (*present)(void *userdata, const struct run_present *present);
	struct gpu_event_visitor gpu;
};

/* PresentMon's sets of columns. FrameView, OCAT and CapFrameX write the first. */
enum present_schema {
	SCHEMA_NONE,
	SCHEMA_1,     /* MsBetweenPresents */
	SCHEMA_2_0,   /* FrameTime */
	SCHEMA_2_3_1, /* both, the second as MsBetweenAppStart */
};

struct run_file {
	struct lines lines;
	const char *format; /* gpad, mangohud, presentmon or afterburner */
	unsigned int readings;

	/* The caller may set these before a reading. */
	enum run_series wanted_series; /* NO_SERIES leaves the choice to the reader */
	bool wants_common_frames;      /* only those that every schema would have of this trace */

	/* These are known before the first frame. */
	bool is_sampled; /* its rows were written by the clock, and not for each frame */
	bool has_rates;  /* each sample is a mean frame rate, whose inverse stands for a frame */
	double sampled_s, longest_ms; /* what the samples span; the longest frame beside rates */
	enum present_schema schema;
	bool has_frame_types, has_multipliers;
	double first_tick, ticks_per_ms; /* of a log that is timed by Windows' counter */

	/* These are whole after the first reading, and later ones leave them alone. */
	json_t *about;
	json_t *processes, *gpus; /* objects, by pid and by id */
	json_t *notes;            /* sentences about what is missing or was left out */
	bool is_complete;
	bool lacks_hitches;     /* the daemon found more than it could keep */
	uint64_t damaged_lines; /* a later reading can find more, in lines that the first skipped */
	uint64_t job_count, vblank_count; /* the second includes flips */

	struct run_window *windows;
	size_t window_count, window_capacity, last_window;
	json_t *window_places; /* by pid and id */
};

/* Close it even if this fails. */
int run_file_open(struct run_file *file, const char *path, struct client_error *error);
void run_file_close(struct run_file *file);

int run_file_read(struct run_file *file, const struct run_visitor *visitor,
		  struct client_error *error);

/* The file's "process" object for this pid, or NULL. */
json_t *run_file_process(const struct run_file *file, int64_t pid);

/* A number as the key of a JSON object that serves as a hash table. */
struct number_key {
	char text[24];
};

struct number_key number_key(int64_t number);

/* Grows an array with an item for each window, to hold this many. New items are zeroed. */
#define RUN_WINDOWS_GROW(array, capacity, wanted) \
	run_windows_grow((void **)&(array), &(capacity), wanted, sizeof(*(array)))
int run_windows_grow(void **array, size_t *capacity, size_t wanted, size_t item_size);

/* The remaining functions are for the readers of each format. */
int recording_read(struct run_file *file, const struct run_visitor *visitor,
		   struct client_error *error);
int frame_csv_read(struct run_file *file, const struct run_visitor *visitor,
		   struct client_error *error);

void run_file_note(struct run_file *file, const char *format, ...) _printf_(2, 3);
void run_file_describe_process(struct run_file *file, int64_t pid, json_t *about);

/*
 * Finds or adds a window, and returns its index. Only the first reading adds windows. For one that
 * a growing file has gained since, this returns -ENOENT and sets no error: skip its lines.
 */
int run_file_window(struct run_file *file, int64_t pid, uint64_t id, struct client_error *error);

int run_file_emit_frame(struct run_file *file, const struct run_visitor *visitor,
			const struct run_frame *frame, struct client_error *error);
