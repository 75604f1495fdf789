#include "gl-shim/driver-threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "gl-shim/shim.h"

#define THREADS_MAX 32
/* These are read at every frame, so a program with many contexts must not have them all read. */
#define QUEUE_THREADS_MAX 8

struct thread_list {
	struct driver_thread {
		uint64_t cpu_ns; /* as last read */
		pid_t tid;
		enum driver_thread_kind kind;
	} items[THREADS_MAX];
	unsigned int count, queue_count;
};

static SHIM_THREAD_LOCAL struct thread_list known;

/* Mesa names a thread PROGRAM:QUEUE, and then its number. */
static bool kind_of(char *name, enum driver_thread_kind *ret)
{
	static const struct {
		char queue[8];
		enum driver_thread_kind kind;
	} kinds[] = {
		{ "gl", DRIVER_QUEUE },
		{ "gdrv", DRIVER_QUEUE },
		{ "sh", DRIVER_COMPILER },   /* radeonsi, iris and Freedreno */
		{ "zcfq", DRIVER_COMPILER }, /* Zink */
	};
	char *queue = strrchr(name, ':');

	if (!queue)
		return false;
	queue++;
	queue[strcspn(queue, "0123456789\n")] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		if (strcmp(queue, kinds[i].queue) == 0) {
			*ret = kinds[i].kind;
			return true;
		}
	return false;
}

static void add_if_drivers(int tasks, const char *entry, struct thread_list *found)
{
	struct driver_thread thread = { .tid = (pid_t)strtol(entry, NULL, 10) };
	_cleanup_close_ int fd = -1;
	char path[32], name[32] = "";

	snprintf(path, sizeof(path), "%d/comm", thread.tid);
	fd = openat(tasks, path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || read(fd, name, sizeof(name) - 1) <= 0 || !kind_of(name, &thread.kind) ||
	    found->count == THREADS_MAX ||
	    (thread.kind == DRIVER_QUEUE && found->queue_count == QUEUE_THREADS_MAX))
		return;
	for (unsigned int i = 0; i < known.count; i++)
		if (known.items[i].tid == thread.tid)
			thread.cpu_ns = known.items[i].cpu_ns;
	found->queue_count += thread.kind == DRIVER_QUEUE;
	found->items[found->count++] = thread;
}

/* Not with opendir(), which allocates. */
RARE_CODE bool driver_threads_find(void)
{
	NO_CANCELLATION_IN_SCOPE;
	_cleanup_close_ int tasks = open("/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	_Alignas(struct dirent64) char entries[1024];
	struct thread_list found = { 0 };
	ssize_t length;

	while (tasks >= 0 && (length = getdents64(tasks, entries, sizeof(entries))) > 0)
		for (ssize_t at = 0; at < length;) {
			const struct dirent64 *entry = (const void *)(entries + at);

			if (entry->d_name[0] != '.')
				add_if_drivers(tasks, entry->d_name, &found);
			at += entry->d_reclen;
		}
	known = found;
	return known.queue_count > 0;
}

/* As pthread_getcpuclockid() makes it, for which there is no pthread_t here. */
static clockid_t cpu_clock_of(pid_t tid)
{
	return (clockid_t)(~(unsigned int)tid << 3 | 6);
}

SWAP_CODE uint64_t driver_threads_take_cpu_ns(enum driver_thread_kind kind)
{
	uint64_t sum_ns = 0;

	for (struct driver_thread *it = known.items; it < known.items + known.count; it++) {
		struct timespec now;
		uint64_t cpu_ns;

		if (it->kind != kind || clock_gettime(cpu_clock_of(it->tid), &now) < 0)
			continue;
		cpu_ns = (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
		sum_ns += SUB_OR_ZERO(cpu_ns, it->cpu_ns);
		it->cpu_ns = cpu_ns;
	}
	return sum_ns;
}
