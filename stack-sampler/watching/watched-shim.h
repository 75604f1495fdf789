/* Follows a shim's frames in its ring, and samples each drawing thread while its frame is late. */
#pragma once

#include <sys/queue.h>

#include "stack-sampler/sampling/sample-set.h"
#include "stack-sampler/watching/pace.h"

#define WATCHED_THREADS_MAX 16
/* The samples of late frames wait this long, and this many, for the daemon to call them hitches. */
#define KEPT_SETS_MAX 64
#define KEPT_TIME_NS (5 * NS_PER_S)

struct drawing_thread {
	uint32_t own_tid, window; /* of its last frame; both 0 if the entry is free */
	struct frame_pace pace;
	uint64_t own_swap_ns;
	uint32_t others_frames; /* that other threads have drawn in that window since */
	bool is_measured;       /* by a capture or an experiment, which a stop would disturb */
	struct sample_set *set; /* of its late frame, or NULL */
	uint64_t next_sample_ns;
	struct disk_wait *disk_wait; /* that frame's entry in the ring, or NULL */
};

struct watched_shim {
	uint64_t number;
	struct sampled_process *process;
	struct shared_ring *ring;
	uint32_t read, disk_waits;
	uint64_t watched_ns, alert_until_ns;
	struct drawing_thread threads[WATCHED_THREADS_MAX];
	struct kept_set {
		struct sample_set *set; /* or NULL */
		uint64_t end_ns;
	} kept[KEPT_SETS_MAX];
	size_t kept_count;
	LIST_ENTRY(watched_shim) link;
};

/* Returns NULL if the process is gone. */
struct watched_shim *watched_shim_new(uint64_t number, int pidfd);
void watched_shim_free(struct watched_shim *shim);
void watched_shim_map_ring(struct watched_shim *shim, int fd);

/*
 * Reads new frames and takes the samples that are due. Returns when it next has work. `gap_ns` is
 * as for pace_next_check_ns(). Sets `is_sampling` if a frame is late.
 */
uint64_t watched_shim_advance(struct watched_shim *shim, uint64_t gap_ns, bool *is_sampling);

/* The samples of a hitch, which stay the shim's, or NULL. */
struct sample_set *watched_shim_find_set(struct watched_shim *shim,
					 const struct sampler_notice *hitch);

/* The thread that has drawn most frames lately, or else the process's first. */
pid_t watched_shim_main_thread(const struct watched_shim *shim);
