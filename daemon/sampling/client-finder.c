/* Searches processes for open GPU nodes, within a budget for each sample. */
#include "daemon/sampling/client-finder.h"

#include <linux/capability.h>

#include "bpf/gpu-files.h"
#include "daemon/privileges.h"
#include "daemon/sampling/process-monitor.h"
#include "drm-probes/proc-fds.h"
#include "drm-probes/vendor-nodes.h"
#include "host-probes/proc-walk.h"
#include "host-probes/process.h"

#define CANDIDATES_MAX 1024
/* A program opens its GPU some time after it starts, so a new one is looked at for this long. */
#define NEW_PROCESS_NS (60 * NS_PER_S)
#define VERIFY_GAP_NS (2 * NS_PER_S)
/* Budgets, in directories and links read in one sample. */
#define CANDIDATES_BUDGET 4096
#define WALK_BUDGET 24
#define URGENT_WALK_BUDGET 4096
#define FIRST_WALK_BUDGET 262144

/* A process to scan again, at gaps that double. */
struct fd_candidate {
	pid_t pid;
	uint64_t since_ns, due_ns, until_ns;
	uint64_t scanned_ns; /* the last time at which it had no new descriptor, or 0 */
};

struct client_finder {
	const struct rootfs *root;
	struct store *store;
	struct gpu_monitor *gpus;
	struct ioctl_probe *probe;
	struct gpu_files files;
	uint64_t now_ns, previous_ns;
	uint64_t absent_ns;      /* when the descriptors being scanned were last absent, or 0 */
	uint64_t gpus_signature; /* of those that every process has been searched for */
	pid_t verified_pid;      /* known clients take turns */
	uint64_t verified_ns;
	bool may_trace, may_search;
	bool must_list_all; /* with the kernel probes: at first, and when a change was lost */

	struct fd_candidate candidates[CANDIDATES_MAX];
	size_t candidate_count;
	struct proc_walk walk;
	long walk_credit;
	uint64_t round_ns, last_round_ns; /* when this round and the last whole one began */
};

int client_finder_new(const struct rootfs *root, struct store *store, struct gpu_monitor *gpus,
		      struct ioctl_probe *probe, struct client_finder **ret)
{
	struct client_finder *finder = calloc(1, sizeof(*finder));

	if (!finder)
		return -ENOMEM;
	finder->root = root;
	finder->store = store;
	finder->gpus = gpus;
	finder->probe = ioctl_probe_lists_files(probe) ? probe : NULL;
	finder->files.skeleton = finder->probe ? ioctl_probe_skeleton(probe) : NULL;
	finder->must_list_all = true;
	finder->may_trace = privileges_have(CAP_SYS_PTRACE);
	finder->may_search = privileges_have(CAP_DAC_READ_SEARCH);
	*ret = finder;
	return 0;
}

void client_finder_free(struct client_finder *finder)
{
	if (!finder)
		return;
	proc_walk_done(&finder->walk);
	free(finder);
}

static const struct process_fd *find_fd(const struct process *process, struct gpu_fd fd)
{
	for (size_t i = 0; i < process->fds.count; i++)
		if (process->fds.items[i].file.fd == fd.fd &&
		    process->fds.items[i].file.node == fd.node)
			return &process->fds.items[i];
	return NULL;
}

static void on_found(pid_t pid, const struct gpu_fd *fds, size_t count, void *userdata)
{
	struct client_finder *finder = userdata;
	struct process *process = count > 0
					  ? process_find_or_add(finder->store, finder->root, pid, 0)
					  : store_find_pid(finder->store, pid);
	struct process_fd *held;

	if (!process)
		return;
	finder->store->losses[LOSS_REFUSED_CLIENTS] += SUB_OR_ZERO(count, PROCESS_FDS_MAX);
	count = MIN(count, PROCESS_FDS_MAX);
	held = count > 0 ? calloc(count, sizeof(*held)) : NULL;
	process->fds.has_vendor_node = false;
	for (size_t i = 0; held && i < count; i++) {
		const struct process_fd *known = find_fd(process, fds[i]);

		held[i] = known ? *known
				: (struct process_fd){ .file = fds[i],
						       .absent_ns = MAX(finder->absent_ns,
									process->fds.listed_ns) };
		process->fds.has_vendor_node |= is_vendor_node(fds[i].node);
		if (!known)
			gpu_monitor_note_work(finder->gpus, fds[i].node);
	}
	free(process->fds.items);
	process->fds.items = held;
	process->fds.count = held ? count : 0;
	process->fds.listed_ns = finder->now_ns;
}

/* Lists a process's GPU descriptors. Returns the cost, in the unit of the budgets. */
static long scan_process(struct client_finder *finder, pid_t pid, uint64_t absent_ns)
{
	struct gpu_fd fds[PROCESS_FDS_MAX];
	long spent = 1;

	finder->absent_ns = absent_ns;
	if (finder->probe)
		gpu_files_list(&finder->files, pid, on_found, finder);
	else if (!finder->root->live || pid != getpid())
		on_found(pid, fds, proc_gpu_fds(finder->root, pid, fds, &spent), finder);
	return spent;
}

static void add_candidate(struct client_finder *finder, pid_t pid, uint64_t for_ns,
			  uint64_t absent_ns)
{
	uint64_t now_ns = finder->now_ns, until_ns = now_ns + for_ns;
	size_t i = 0;

	while (i < finder->candidate_count && finder->candidates[i].pid != pid)
		i++;
	if (i == CANDIDATES_MAX) {
		finder->store->losses[LOSS_REFUSED_CLIENTS]++;
		finder->must_list_all = true;
		return;
	}
	if (i < finder->candidate_count) {
		until_ns = MAX(until_ns, finder->candidates[i].until_ns);
		absent_ns = finder->candidates[i].scanned_ns;
	} else {
		finder->candidate_count++;
	}
	finder->candidates[i] = (struct fd_candidate){ pid, now_ns, now_ns, until_ns, absent_ns };
}

/* The process is scanned twice, since an open is reported just before its descriptor exists. */
static void on_change(pid_t pid, void *userdata)
{
	struct client_finder *finder = userdata;

	add_candidate(finder, pid, 1, finder->previous_ns);
}

static bool is_process(const struct client_finder *finder, pid_t pid)
{
	struct process_status status;

	return process_read_status(finder->root, pid, &status) == 0 && status.tgid == pid;
}

static void scan_candidates(struct client_finder *finder)
{
	long credit = CANDIDATES_BUDGET;

	for (size_t i = finder->candidate_count; i > 0 && credit > 0; i--) {
		struct fd_candidate *s = &finder->candidates[i - 1];
		bool is_there;

		if (s->due_ns > finder->now_ns)
			continue;
		is_there = finder->probe || is_process(finder, s->pid);
		credit -= is_there ? scan_process(finder, s->pid, s->scanned_ns) : 1;
		s->scanned_ns = finder->now_ns;
		s->due_ns = finder->now_ns + (finder->now_ns - s->since_ns);
		if (!is_there || finder->now_ns >= s->until_ns)
			*s = finder->candidates[--finder->candidate_count];
	}
}

/*
 * Nothing reports a descriptor that is closed and used for something else, so the known clients are
 * looked at in turn anyway.
 */
static void scan_known(struct client_finder *finder)
{
	struct store *store = finder->store;
	pid_t first = 0, next = 0;

	for (size_t i = 0; i < store->process_count; i++) {
		struct process *process = store->processes[i];
		pid_t pid = process->info.id.pid;

		if (process->fds.changed)
			add_candidate(finder, pid, 0, 0);
		process->fds.changed = false;
		if (process->fds.count == 0 || process->last_sample)
			continue;
		first = first ? first : pid;
		next = next || pid <= finder->verified_pid ? next : pid;
	}
	if (!first || finder->now_ns - finder->verified_ns < VERIFY_GAP_NS)
		return;
	finder->verified_ns = finder->now_ns;
	finder->verified_pid = next ? next : first;
	scan_process(finder, finder->verified_pid, 0);
}

/* Returns 0 at the end of a round. */
static pid_t next_in_walk(struct client_finder *finder)
{
	pid_t pid;

	if (!finder->walk.dir)
		finder->round_ns = finder->now_ns;
	pid = proc_walk_next(&finder->walk, finder->root);
	if (!pid)
		finder->last_round_ns = finder->round_ns;
	return pid;
}

/* New processes come before the walk, which could not tell that their clients are new too. */
static void walk_proc(struct client_finder *finder, bool gpus_changed)
{
	struct new_pids new_pids = proc_walk_new_pids(&finder->walk, finder->root);
	long budget = WALK_BUDGET;
	pid_t pid;

	for (pid = new_pids.first_pid; pid && pid <= new_pids.last_pid; pid++)
		if (is_process(finder, pid))
			add_candidate(finder, pid, NEW_PROCESS_NS, finder->previous_ns);
	scan_candidates(finder);
	if (gpus_changed || new_pids.unknown)
		proc_walk_restart_urgent(&finder->walk);
	if (finder->walk.is_urgent)
		budget = finder->store->sample == 0 ? FIRST_WALK_BUDGET : URGENT_WALK_BUDGET;
	/* A process with many descriptors is paid for over the samples that follow. */
	finder->walk_credit = MIN(finder->walk_credit, 0) + budget;
	/* A machine dump has no list of new pids: what appears in it is new. */
	while (finder->walk_credit > 0 && (pid = next_in_walk(finder)))
		finder->walk_credit -= scan_process(finder, pid,
						    new_pids.unknown ? finder->previous_ns
								     : finder->last_round_ns);
}

/* Returns false if the kernel cannot list descriptors. */
static bool ask_kernel(struct client_finder *finder)
{
	if (gpu_files_read_changes(&finder->files, on_change, finder) && !finder->must_list_all)
		return true;
	finder->must_list_all = false;
	finder->absent_ns = finder->previous_ns;
	return gpu_files_list(&finder->files, 0, on_found, finder) == 0;
}

void client_finder_update(struct client_finder *finder, uint64_t now_ns)
{
	uint64_t signature = gpu_monitor_signature(finder->gpus);
	bool gpus_changed = signature != finder->gpus_signature;

	finder->previous_ns = finder->now_ns;
	finder->now_ns = now_ns;
	finder->gpus_signature = signature;
	/* A vendor's control node is there even with no GPU. */
	if (signature == 0 && !ioctl_probe_has(finder->probe, FEATURE_VENDOR_IOCTLS))
		return;
	scan_known(finder);
	if (finder->probe && !ask_kernel(finder)) {
		finder->probe = NULL;
		gpus_changed = true;
	}
	/* Only an ioctl tells of a descriptor that was inherited or passed. */
	if (signature == 0 || (ioctl_probe_has(finder->probe, FEATURE_CLIENTS) &&
			       ioctl_probe_has(finder->probe, FEATURE_IOCTLS)))
		scan_candidates(finder);
	else
		walk_proc(finder, gpus_changed);
}

bool client_finder_sees_all(const struct client_finder *finder)
{
	return finder->root->live && finder->may_trace && (finder->probe || finder->may_search);
}

void client_finder_set_status(const struct client_finder *finder, struct source_status *status)
{
	if (finder->gpus_signature == 0)
		source_set_no_hardware(status, "there is no GPU to have any");
	else if (!finder->root->live || client_finder_sees_all(finder))
		source_set_ok(status);
	else if (geteuid() != 0)
		source_set(status, SOURCE_PARTIAL,
			   "other users' use of the GPU is hidden: run the service or use sudo");
	else
		source_set(status, SOURCE_PARTIAL,
			   "other users' use of the GPU is hidden: give gpad CAP_SYS_PTRACE%s",
			   finder->probe ? "" : " and CAP_DAC_READ_SEARCH");
}
