/* Asks the kernel probes which processes have a GPU open. It needs ioctl_probe_lists_files(). */
#pragma once

#include "common/model/samples.h"

struct gpu_files {
	struct probes_bpf *skeleton;
	uint64_t changed_count, lost_changes; /* as last read; they start at 0 */
};

typedef void gpu_files_changed_fn(pid_t pid, void *userdata);

/* Only the first PROCESS_FDS_MAX of the count are in the array. */
typedef void gpu_files_found_fn(pid_t pid, const struct gpu_fd *fds, size_t count, void *userdata);

/*
 * Reports each process that has opened a GPU, or used one through a new descriptor, since the last
 * call. Returns false if the kernel's list overflowed.
 */
bool gpu_files_read_changes(struct gpu_files *files, gpu_files_changed_fn *on_change,
			    void *userdata);

/* Reports one process, even if it has no such descriptor; or with pid 0, all that have one. */
int gpu_files_list(struct gpu_files *files, pid_t pid, gpu_files_found_fn *on_found,
		   void *userdata);
