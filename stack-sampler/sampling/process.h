/* A process whose stacks are sampled: its memory, its map, and what /proc says of its threads. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "stack-sampler/sampling/maps.h"

#define THREAD_NAME_SIZE 16
#define CALL_ARGUMENTS 6

/* The thread that makes reports reads only what is set when the process is opened. */
struct sampled_process {
	atomic_uint references;
	pid_t pid;     /* as we see it */
	pid_t own_pid; /* as its own PID namespace does */
	uid_t uid;
	bool is_namespaced, is_32_bit;
	struct rootfs directory; /* in /proc; it cannot come to mean another process */
	char executable[PATH_MAX];
	int vdso; /* a file with a copy of it, or -1 */

	struct memory_map *map; /* or NULL */
	uint64_t map_pages, map_ns;
	uint64_t region_threads, finish_transfer; /* addresses in the shim, or 0; see shared_ring */

	/* For the thread that makes reports, which sets both. */
	void *symbols;
	void (*free_symbols)(void *symbols);
};

/* Returns NULL if the process is gone, or lies outside our PID namespace. */
struct sampled_process *sampled_process_open(int pidfd);
struct sampled_process *sampled_process_ref(struct sampled_process *process);
void sampled_process_unref(struct sampled_process *process);

bool sampled_process_has_ended(const struct sampled_process *process);

/* Reads the map again if it seems to have changed. The old one stays if the process is gone. */
void sampled_process_renew_map(struct sampled_process *process, bool even_unchanged);

/* Returns how many bytes were read, which is fewer where the memory ends. */
size_t process_peek(const struct sampled_process *process, uint64_t address, void *ret,
		    size_t size);

/* Reads pointers or longs of the process's own size. */
bool process_peek_words(const struct sampled_process *process, uint64_t address, uint64_t *ret,
			size_t count);

/* Finds a thread by the id that the process knows it by. Returns 0 if there is none. */
pid_t process_find_thread(const struct sampled_process *process, pid_t own_tid);

/* From the thread's "syscall". */
struct thread_position {
	bool is_running; /* or ready to; the rest is then unknown */
	long number;     /* of the system call; -1 in a page fault */
	uint64_t arguments[CALL_ARGUMENTS], sp, pc;
};

/* From its "schedstat". All are 0 if the kernel does not count. */
struct thread_schedule {
	uint64_t cpu_ns, cpu_wait_ns, slices;
};

/* From its "stat". */
struct thread_stat {
	char name[THREAD_NAME_SIZE], state;
	uint64_t major_faults, start_boottime_ns, cpu;
};

/* From its "status". Signals are bits, from bit 0 for signal 1. */
struct thread_status {
	pid_t own_tid, tracer;
	uint64_t seccomp_filters;
	uint64_t pending_signals, ignored_signals;
};

int thread_read_position(const struct rootfs *process, pid_t tid, struct thread_position *ret);
struct thread_schedule thread_read_schedule(const struct rootfs *process, pid_t tid);
struct thread_stat thread_read_stat(const struct rootfs *process, pid_t tid);
struct thread_status thread_read_status(const struct rootfs *process, pid_t tid);

/* Whether it has a seccomp filter that we have not. That may kill it for a call that we cause. */
bool thread_has_own_filter(const struct thread_status *status);

/* Runs its body for the id of each thread. */
#define FOR_EACH_THREAD(tid, process) \
	for (_cleanup_closedir_ DIR *tasks_ = rootfs_opendir(process, "task"); tasks_; \
	     closedir(take_ptr(tasks_))) \
		for (pid_t(tid); ((tid) = next_id(tasks_));)

/* The next entry of a directory in /proc that is a number, or 0 at its end. */
pid_t next_id(DIR *directory);
