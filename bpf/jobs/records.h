/* The records that the probes of jobs and displays share with their loader. */
#pragma once

#include "bpf/drm-ioctl-shared.h"

#define UNFINISHED_JOBS_MAX 16384
#define JOB_QUEUES_MAX 4096
#define SCHEDULERS_MAX 4096
#define PENDING_FLIPS_MAX 256
#define JOB_BUFFER_BYTES (1U << 20)
#define DEVICE_NAME_SIZE 64

/*
 * What the probes read of the scheduler's structs. Its module can be loaded after they are, so the
 * daemon fills the offsets in, where libbpf otherwise would.
 */
enum scheduler_field {
	FIELD_JOB_SCHEDULER,
	FIELD_JOB_FENCE,
	FIELD_FENCE_SCHEDULED,
	FIELD_FENCE_FINISHED,
	FIELD_SCHEDULER_NAME,
	FIELD_SCHEDULER_DEVICE,
	SCHEDULER_FIELDS
};

struct event_process {
	__u64 start_boottime_ns;
	__u32 pid; /* 0 for the kernel, and outside the daemon's PID namespace */
	__u32 is_kernel;
	struct ioctl_caller caller;
};

/* A queue is the jobs of one process on one ring. Its key is a hash of the two. */
struct queue_value {
	__u64 queued_count, finished_count;
	__u64 queued_ns, running_ns;
	__u64 end_ns; /* of its latest finished job */
	struct event_process process;
	char ring[RING_NAME_SIZE];
	char device[DEVICE_NAME_SIZE];
};

/* By the address of a drm_gpu_scheduler: the times of the last job that it finished. */
struct scheduler_value {
	__u64 scheduled_ns, end_ns;
};

/* What the scheduler waited for longest, before it could hand a job to the hardware. */
struct job_dependency {
	__u64 job; /* 0 for a fence that is no job's */
	__u64 since_ns, until_ns;
};

struct job_record {
	__u64 id, queue;
	__u64 ioctl_ns; /* 0 if it was queued outside any */
	__u64 queued_ns, scheduled_ns;
	struct job_dependency dependency;
	__u32 tid, ioctl_device, ioctl_number;
	__u32 is_memory_move;
};

/* By the address of the job's drm_sched_fence. */
struct unfinished_job {
	struct job_record job;
	__u64 scheduler;
	struct job_dependency awaited; /* the latest, which is still open */
};

enum event_kind {
	EVENT_JOB,
	EVENT_VBLANK,
	EVENT_FLIP,
};

struct job_event {
	__u64 kind;
	struct job_record job;
	__u64 start_ns, end_ns;
};

struct flip_request {
	__u64 time_ns; /* 0 if unknown, as is the process then */
	struct event_process process;
};

struct display_record {
	__u64 kind;
	__u64 time_ns;
	__u32 crtc, sequence;
	struct flip_request request;
	char device[DEVICE_NAME_SIZE];
};
