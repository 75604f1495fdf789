/* The records that the kernel programs which find GPU files share with their reader. */
#pragma once

#include <linux/types.h>

#define CHANGED_PROCESSES_MAX 1024

struct gpu_file {
	__u32 pid; /* in the daemon's PID namespace */
	__u32 fd;
	__u32 device; /* the kernel's dev_t: major << 20 | minor */
};
