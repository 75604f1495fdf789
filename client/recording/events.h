/*
 * Hitches, stalls and regions as structs. Each is decoded once from the JSON that the API or a
 * recording gives, and its members are named after the keys; see docs/api.md.
 */
#pragma once

#include "client/fields.h"
#include "client/recording/stack.h"

/* What is needed to count a hitch. It borrows from `json`, which keeps the other keys. */
struct run_hitch {
	json_t *json;
	int64_t pid, window, frame;
	double frame_time_ms, median_ms, end_monotonic_us;
	const char *cause, *detail;
	bool folded, first_draw;
};

/* The rest is slow to decode, and only needed for hitches that are printed. Starts zeroed. */
struct hitch_details {
	struct run_hitch base;
	struct run_stacks stacks;
	double time_unix_ms;
	int64_t missed_vblanks;
	const char *process, *gl_function;
	json_t *parts_ms;
	LIST_OF(struct run_span) regions;
	struct {
		json_t *counters, *overrides, *all_calls_timed;
		LIST_OF(const char *) kernel_stack;
		const char *waited_for_name;
		struct run_hitch_driver_thread {
			double time_ms, blocked_ms;
			LIST_OF(const char *) candidates;
		} driver_thread;
		struct run_hitch_gpu {
			bool clock_dropped;
			double clock_mhz, usual_clock_mhz;
			json_t *throttle;
			LIST_OF(struct run_hitch_gpu_user) other_processes;
		} gpu;
	} context;
};

struct run_hitch_gpu_user {
	const char *name;
	double pid, busy_percent;
};

/* A stall, a region or a marker: a span of time on one thread. */
struct run_span {
	json_t *json;
	int64_t pid, tid, own_tid;
	const char *kind, *name, *thread;
	double start_monotonic_us, end_monotonic_us, duration_ms;
};

extern const struct json_field run_hitch_fields[], hitch_details_fields[], run_span_fields[];

struct run_hitch run_hitch_from(const json_t *json);

/* Gives a hitch from an older daemon or a log its keys on jobs and vblanks, as null. Returns it. */
json_t *run_hitch_with_gpu_keys(json_t *json);

/* How much longer it took than the usual frame. */
double run_hitch_lost_ms(const struct run_hitch *hitch);

/* Fails only with -ENOMEM, and then some lists are empty. */
int hitch_details_decode(const json_t *json, struct hitch_details *ret);
void hitch_details_done(struct hitch_details *details);

/* The names of the other parts that alone would have made it a hitch. The caller owns the array. */
json_t *run_hitch_other_causes(const struct run_hitch *hitch);
