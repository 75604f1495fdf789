/* Looks for the run's id in the environments of the user's processes. */
#include "stack-sampler/survivors.h"

#include <inttypes.h>
#include <string.h>
#include <sys/syscall.h>

#include "common/protocol/control.h"
#include "common/protocol/stacks.h"
#include "stack-sampler/sampling/process.h"

static bool has_variable(const struct rootfs *proc, pid_t pid, const char *wanted)
{
	_cleanup_fclose_ FILE *file = rootfs_fopen(proc, "proc/%d/environ", pid);
	_cleanup_free_ char *entry = NULL;
	size_t size = 0;

	while (file && getdelim(&entry, &size, '\0', file) > 0)
		if (strcmp(entry, wanted) == 0)
			return true;
	return false;
}

int find_survivor(uint64_t run)
{
	_cleanup_closedir_ DIR *processes = opendir("/proc");
	_cleanup_rootfs_ struct rootfs root = { .fd = -1 };
	char wanted[64], name[THREAD_NAME_SIZE];

	snprintf(wanted, sizeof(wanted), RUN_VARIABLE "=%016" PRIx64, run);
	if (!processes || rootfs_init(&root, "/") < 0)
		return -1;
	for (pid_t pid; (pid = next_id(processes));) {
		int pidfd;

		if (!has_variable(&root, pid, wanted))
			continue;
		rootfs_read(&root, name, sizeof(name), "proc/%d/comm", pid);
		if (strcmp(name, STACK_SAMPLER_NAME) != 0 &&
		    (pidfd = (int)syscall(SYS_pidfd_open, pid, 0)) >= 0)
			return pidfd;
	}
	return -1;
}
