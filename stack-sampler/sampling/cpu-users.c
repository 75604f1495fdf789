/* Reads every process's CPU clock, which takes one system call for each and no privilege. */
#include "stack-sampler/sampling/cpu-users.h"

#include <fcntl.h>
#include <string.h>

#include "common/util/clock.h"

#define RIVAL_MIN_NS NS_PER_MS

static int by_pid(const void *left, const void *right)
{
	return ((const struct cpu_user *)left)->pid - ((const struct cpu_user *)right)->pid;
}

/* On a machine with many CPUs, a thread that is pinned has only a few rivals. */
static void identify(struct cpu_user *user, int proc, pid_t waiter)
{
	_cleanup_rootfs_ struct rootfs directory = { .live = true };
	cpu_set_t allowed;
	char name[16];

	snprintf(name, sizeof(name), "%d", user->pid);
	directory.fd = openat(proc, name, O_PATH | O_CLOEXEC);
	memcpy(user->name, thread_read_stat(&directory, user->pid).name, sizeof(user->name));
	user->is_rival = sched_getaffinity(waiter, sizeof(allowed), &allowed) < 0 ||
			 CPU_COUNT(&allowed) >= sysconf(_SC_NPROCESSORS_ONLN);
	if (user->is_rival)
		return;
	FOR_EACH_THREAD(tid, &directory) {
		struct thread_stat stat = thread_read_stat(&directory, tid);

		user->is_rival |=
			tid != waiter && stat.state == 'R' && CPU_ISSET(stat.cpu, &allowed);
	}
}

void cpu_users_scan(struct cpu_users *users, const struct sampled_process *process, pid_t tid)
{
	uint64_t own_ns = thread_read_schedule(&process->directory, tid).cpu_ns;
	_cleanup_closedir_ DIR *proc = opendir("/proc");
	size_t known = users->count;

	if (!users->scan_ns)
		users->own_first_ns = own_ns;
	for (pid_t pid; proc && (pid = next_id(proc));) {
		struct cpu_user *user = known ? bsearch(&(struct cpu_user){ .pid = pid },
							users->users, known, sizeof(*user), by_pid)
					      : NULL;
		uint64_t cpu_ns;
		clockid_t clock;

		if (clock_getcpuclockid(pid, &clock) != 0 || !(cpu_ns = clock_ns(clock)))
			continue;
		if (!user && ARRAY_GROW(users->users, users->capacity, users->count + 1) < 0)
			break;
		if (!user) {
			user = &users->users[users->count++];
			*user = (struct cpu_user){ pid, .first_ns = users->scan_ns ? 0 : cpu_ns };
		}
		if (pid == process->pid)
			cpu_ns = SUB_OR_ZERO(cpu_ns, SUB_OR_ZERO(own_ns, users->own_first_ns));
		user->used_ns = SUB_OR_ZERO(cpu_ns, user->first_ns);
		if (!user->is_rival && user->used_ns >= RIVAL_MIN_NS)
			identify(user, dirfd(proc), tid);
	}
	if (users->count > known)
		qsort(users->users, users->count, sizeof(*users->users), by_pid);
	users->scan_ns = monotonic_ns();
}

void cpu_users_done(struct cpu_users *users)
{
	free(users->users);
}
