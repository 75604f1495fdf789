/* Frames, driver stalls and the hitches that join them. Times are CLOCK_MONOTONIC. */
#pragma once

#include "common/model/causes.h"
#include "common/model/jobs.h"
#include "common/model/probe-limits.h"
#include "common/model/samples.h"
#include "common/protocol/overrides.h"
#include "common/protocol/shim.h"
#include "common/protocol/thread-usage.h"

/*
 * An ioctl on any GPU driver's node. Both strings live as long as the daemon, so equal pointers
 * mean the same ioctl.
 */
struct ioctl_label {
	const char *name; /* a number that has no name ends in "_0x" and its digits */
	const char *gpu;  /* NULL if the device is not known */
};

struct ioctl_totals {
	uint64_t count, total_ns, max_ns;
	uint64_t histogram[LATENCY_BUCKETS];
};

/* The time that this share of the calls took at most, interpolated inside its bucket. */
uint64_t ioctl_percentile_ns(const struct ioctl_totals *totals, double share);

/* One long ioctl on a GPU node or wait for a fence, or a run of short ones on one thread. */
struct stall {
	struct process_info process;
	struct ioctl_label ioctl; /* in a run, the one that dominated it */
	uint64_t start_ns, end_ns;
	uint64_t busy_ns; /* inside ioctls; in a run, less than end - start */
	uint64_t cpu_ns;  /* the part of busy_ns that was spent on a CPU */
	uint32_t calls;
	pid_t tid;     /* as the daemon sees it */
	pid_t own_tid; /* as the thread's own PID namespace does */
	char thread_name[PROCESS_NAME_SIZE];
	bool is_fence; /* outside any such ioctl; the label names the kind of wait */
	/* The own_tid of each drawing thread that was blocked on a lock at its end; 0 for none. */
	pid_t waiters[DRAWING_THREADS_MAX];
	/* Where it slept: kernel functions, innermost first, between blanks. NULL if unknown. */
	const char *stack;
	uint64_t gpu_wait; /* the position of its gpu_wait in the daemon's store, or 0 */
};

static inline enum cause stall_cause(const struct stall *stall)
{
	return stall->is_fence ? CAUSE_FENCE_WAIT : CAUSE_DRIVER_IOCTL;
}

/* The call of a swap function, as a uprobe saw it. */
struct probed_swap {
	struct process_info process;
	enum swap_call call;
	pid_t own_tid;
	uint64_t surface;
	struct usage_reading at; /* when it was called, and the thread's totals then */
	uint64_t lost_before;    /* swaps of any process that were dropped before it */
};

/* A uprobe does not see a swap return, so its frames end when the swap is called. */
struct frame {
	uint64_t number;   /* from 1, in its window */
	uint64_t start_ns; /* when the swap before returned; 0 if unknown, as for the first */
	uint64_t swap_ns;  /* when this frame's swap was called */
	uint64_t end_ns;   /* when it returned */
	uint32_t window;   /* from 1, in its process */
	pid_t own_tid;
	enum swap_call call;
	bool is_probed, all_calls_timed;
	uint16_t marks; /* bits of enum override */
	struct thread_usage usage;
	struct pipeline_builds builds;
	uint64_t work;   /* the position of its frame_work, or 0 */
	uint32_t job_us; /* how long the jobs ran that were queued in it */
	uint16_t missed_vblanks;
	bool has_jobs : 1;     /* some job has been charged to it */
	bool has_job_time : 1; /* job_us is known and final */
	bool has_display : 1;  /* missed_vblanks is known */
};

/* A frame's counters. They have a ring of their own, since the frame is kept for longer. */
struct frame_work {
	struct frame_counts gl;
	struct gpu_counts gpu;
	struct frame_extras extras;
	uint16_t flags; /* enum frame_flag */
};

/* The values of a frame's work are the per-frame metrics, followed by its GPU time. */
enum {
	FRAME_WORK_GPU_TIME = PER_FRAME_METRICS,
	FRAME_WORK_VALUES
};

/* Whether the GPU timed it with queries. That time is taken in place of its jobs'. */
static inline bool frame_work_is_timed(const struct frame_work *work)
{
	return work && work->gpu.measured & MEASURE_TIME;
}

/* `work` may be NULL. */
void frame_work_values(const struct frame *frame, const struct frame_work *work,
		       double values[static FRAME_WORK_VALUES]);

enum graphics_api {
	API_NONE,
	API_OPENGL,
	API_VULKAN,
};

static inline enum graphics_api api_of(enum swap_call call)
{
	if (call == SWAP_VULKAN || call == SWAP_NONE_VULKAN)
		return API_VULKAN;
	return call == SWAP_NONE ? API_NONE : API_OPENGL;
}

static inline bool frame_has_swap_time(const struct frame *frame)
{
	return !frame->is_probed && IS_SWAP(frame->call);
}

/* 0 for a frame with no known start. */
static inline uint64_t frame_time_ns(const struct frame *frame)
{
	return frame->start_ns ? frame->end_ns - frame->start_ns : 0;
}

#define SPAN_CPU_UNKNOWN UINT64_MAX

/* One long GL call, or a frame's other timed calls of one kind with the gaps between them. */
struct call_span {
	uint64_t start_ns, end_ns, busy_ns, longest_ns;
	uint64_t cpu_ns;    /* the part of busy_ns that was spent on a CPU, or SPAN_CPU_UNKNOWN */
	uint64_t queued_ns; /* the part of busy_ns that went to earlier calls' queued work */
	uint32_t calls;
	pid_t own_tid;
	enum cause cause;
	bool is_first_draw; /* with a new program */
	char function[CALL_NAME_SIZE];
};

struct call_span swap_span(const struct frame *frame);

/* What a late frame may have waited for, where the driver runs GL on a thread of its own. */
struct queue_wait {
	uint64_t start_ns, end_ns; /* from one swap of the drawing thread to its next */
	uint64_t driver_cpu_ns;    /* what the driver's threads used beyond their usual */
	uint64_t cpu_wait_ns;      /* of those threads and the drawing one */
	uint64_t swap_queued_ns;   /* as a span's queued_ns */
	uint64_t swap_cpu_ns;
	pid_t own_tid;
	bool all_calls_timed; /* from the first candidate on */
	bool lacks_cpu_wait;  /* it was not measured, and is 0 */
	size_t candidate_count;
	struct queued_call {
		char function[CALL_NAME_SIZE];
		enum cause cause;
		bool is_first_draw;
	} candidates[QUEUED_CANDIDATES_MAX]; /* the likeliest first */
};

/* A stretch of one thread's time that the program has named, or an instant. */
struct region {
	uint64_t number; /* in its process */
	uint64_t start_ns, end_ns;
	pid_t own_tid;
	uint16_t kind; /* enum region_kind */
	uint16_t depth;
	char name[REGION_NAME_SIZE];
};

/* All regions of one name and depth, as far as they lie inside a frame. */
struct hitch_region {
	uint64_t overlap_ns;
	uint32_t count;
	uint16_t depth;
	bool is_marker;
	char name[REGION_NAME_SIZE];
};

/* All stalls of one ioctl on one thread, as far as they lie inside a frame. */
struct hitch_ioctl {
	struct ioctl_label ioctl;
	uint64_t overlap_ns;
	uint32_t calls;
	pid_t tid;
	bool render_thread, is_awaited;
};

#define HITCH_IOCTLS_MAX 8
#define HITCH_REGIONS_MAX 6U
#define HITCH_RIVALS_MAX 3
/* A sample that is further from a frame than this says nothing about it. */
#define CONTEXT_DISTANCE_NS (3 * NS_PER_S)

/* The worst of the samples before and after a hitch. */
struct hitch_gpu {
	char id[GPU_ID_SIZE]; /* empty if there is no context */
	double clock_mhz, usual_clock_mhz, busy_percent;
	unsigned int throttle;
	size_t rival_count;
	struct gpu_rival {
		pid_t pid;
		uid_t uid;
		char name[PROCESS_NAME_SIZE];
		double busy_percent;
	} rivals[HITCH_RIVALS_MAX]; /* other processes, busiest first */
};

struct hitch {
	struct process_info process;
	struct frame frame;
	uint64_t median_ns; /* of the frames before it */
	uint64_t parts_ns[CAUSES];
	enum cause cause;
	size_t other_cause_count;
	enum cause other_causes[CAUSES]; /* each alone would have made it a hitch too */
	const char *stall_name, *stack;  /* of the stall to blame, or NULL */
	char function[CALL_NAME_SIZE];   /* the call that the time was spent in, or empty */
	pid_t awaited_tid;               /* the other thread whose stall it was, or 0 */
	char awaited_name[PROCESS_NAME_SIZE];
	bool is_first_draw;     /* function was the first draw with a new program */
	uint64_t queue_wait_ns; /* what it spent on work that was queued for the driver's thread */
	uint64_t queue_blocked_ns; /* the part of that in which that thread waited too */
	bool has_queue_blocked;
	size_t candidate_count;
	char candidates[QUEUED_CANDIDATES_MAX]
		       [CALL_NAME_SIZE]; /* the calls that may have queued it */
	bool is_folded;                  /* part of a pause or a slowdown, so not in the list */
	bool is_settled;                 /* the sample after it is in its context */
	bool is_withdrawn;               /* a uprobe saw it, but a shim then sent its frames */
	size_t ioctl_count;
	struct hitch_ioctl ioctls[HITCH_IOCTLS_MAX]; /* the blamed first, then longest first */
	struct frame_counts counts, usual_counts;    /* with no calls if unknown */
	struct hitch_gpu gpu;
	struct gpu_wait gpu_wait;
	size_t region_count;
	struct hitch_region regions[HITCH_REGIONS_MAX]; /* of the drawing thread, longest first */
	struct {
		uint64_t sampler; /* the number of the connection that was asked for them, or 0 */
		uint64_t number;  /* of its report in the store, from 1 */
		bool is_awaited;
	} stacks;
};

const char *swap_call_name(enum swap_call call);
