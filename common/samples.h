/* What the probes hand to the store at each sample. Values are indexed as in metrics.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "common/metrics.h"

#define CORES_MAX 4096
#define GPUS_MAX 64
#define GPU_ID_SIZE 64
#define PROCESS_NAME_SIZE 16

struct core_sample {
	unsigned int id;
	double values[CORE_METRICS];
};

struct host_sample {
	double values[HOST_METRICS];
	const struct core_sample *cores; /* the online ones; the probe owns them */
	size_t core_count;
};

struct gpu_info {
	char id[GPU_ID_SIZE]; /* the PCI address, else the device's name in sysfs */
	char card[16];        /* empty if the device has only a render node */
	char driver[32];
	char name[96]; /* empty if unknown */
};

enum gpu_state {
	GPU_STATE_UNKNOWN,
	GPU_ASLEEP,
	GPU_IDLE,
	GPU_ACTIVE,
};

struct gpu_sample {
	enum gpu_state state;
	uint64_t read_ns; /* when the values were read; 0 if there are none */
	double values[GPU_METRICS];
};

/* Pids are used again, so a process is its pid together with its start time. */
struct process_id {
	pid_t pid;
	uint64_t start_ticks; /* as in /proc/PID/stat; 0 if it was gone before it could be read */
};

struct process_info {
	struct process_id id;
	uid_t uid;
	char name[PROCESS_NAME_SIZE];
};

static inline bool process_id_equal(struct process_id a, struct process_id b)
{
	return a.pid == b.pid && a.start_ticks == b.start_ticks;
}
