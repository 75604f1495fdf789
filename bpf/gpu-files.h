/* Finds GPU clients through the kernel probes, with no walk of /proc. Needs no privileges. */
#pragma once

#include "bpf/drm-ioctl.h"

typedef void gpu_files_changed_fn(pid_t pid, void *userdata);

/* Only the first PROCESS_FDS_MAX of the count are in the array. */
typedef void gpu_files_found_fn(pid_t pid, const struct gpu_fd *fds, size_t count, void *userdata);

/*
 * Reports each process that has opened a GPU, or used one through a new descriptor, since the last
 * call. False: there were too many to remember.
 */
bool gpu_files_read_changes(struct ioctl_probe *probe, gpu_files_changed_fn *on_change,
			    void *userdata);

/* Reports one process, even if it has no such descriptor; or with pid 0, all that have one. */
int gpu_files_list(struct ioctl_probe *probe, pid_t pid, gpu_files_found_fn *on_found,
		   void *userdata);
