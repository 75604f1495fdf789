/* Follows the daemon's notices, and keeps the wake-ups for all shims within their budget. */
#include "stack-sampler/watching/watcher.h"

#include "common/protocol/socket-path.h"
#include "common/util/fd-passing.h"
#include "stack-sampler/reports/worker.h"

#define RECONNECT_GAP_NS NS_PER_S
#define MEASURED_CHECKS 16
/* Whatever a wake-up costs, a program at 60 fps is checked on in every second frame. */
#define CHECK_GAP_MAX_NS (30 * NS_PER_MS)

static void remove_shim(struct watched_shim *shim)
{
	LIST_REMOVE(shim, link);
	watched_shim_free(shim);
}

static void remove_profile(struct cpu_profile *profile)
{
	LIST_REMOVE(profile, link);
	cpu_profile_free(profile);
}

static void disconnect(struct stack_watcher *watcher)
{
	for (struct watched_shim *shim = LIST_FIRST(&watcher->shims), *next; shim; shim = next) {
		next = LIST_NEXT(shim, link);
		remove_shim(shim);
	}
	closep(&watcher->daemon);
}

void watcher_done(struct stack_watcher *watcher)
{
	disconnect(watcher);
	for (struct cpu_profile *profile = LIST_FIRST(&watcher->profiles), *next; profile;
	     profile = next) {
		next = LIST_NEXT(profile, link);
		remove_profile(profile);
	}
}

/* Takes over the client's socket. */
static void add_profile(struct stack_watcher *watcher, int client, struct sampled_process *process,
			pid_t tid)
{
	struct cpu_profile *profile;
	size_t count = 0;

	LIST_FOREACH(profile, &watcher->profiles, link)
		count++;
	if (count == PROFILES_MAX)
		close(client);
	else if ((profile = cpu_profile_new(client, process, tid)))
		LIST_INSERT_HEAD(&watcher->profiles, profile, link);
}

static void handle_notice(struct stack_watcher *watcher, const struct sampler_notice *notice,
			  int *fd)
{
	struct watched_shim *shim = LIST_FIRST(&watcher->shims);

	while (shim && shim->number != notice->shim)
		shim = LIST_NEXT(shim, link);
	if (notice->type == NOTICE_HITCH)
		worker_report_hitch(watcher->daemon,
				    shim ? watched_shim_find_set(shim, notice) : NULL, notice);
	else if (notice->type == NOTICE_PROCESS && !shim &&
		 (shim = watched_shim_new(notice->shim, *fd)))
		LIST_INSERT_HEAD(&watcher->shims, shim, link);
	else if (notice->type == NOTICE_RING && shim)
		watched_shim_map_ring(shim, *fd);
	else if (notice->type == NOTICE_PROFILE && shim && *fd >= 0)
		add_profile(watcher, take_fd(fd), shim->process, watched_shim_main_thread(shim));
	else if (notice->type == NOTICE_GONE && shim)
		remove_shim(shim);
}

void watcher_read_notices(struct stack_watcher *watcher)
{
	watcher->idle_checks = 0;
	while (watcher->daemon >= 0) {
		struct sampler_notice notice;
		_cleanup_close_ int fd = -1;
		ssize_t length = receive_with_fd(watcher->daemon, &notice, sizeof(notice), &fd);

		if (length == -EAGAIN)
			return;
		if (length == sizeof(notice) && notice.magic == STACKS_MAGIC)
			handle_notice(watcher, &notice, &fd);
		else
			disconnect(watcher);
	}
}

/* The daemon may start late, or restart. Its shims then come back to it with new rings. */
static uint64_t stay_connected(struct stack_watcher *watcher)
{
	char path[SOCKET_PATH_SIZE];

	if (watcher->daemon < 0 && monotonic_ns() >= watcher->connect_ns) {
		watcher->connect_ns = monotonic_ns() + RECONNECT_GAP_NS;
		watcher->daemon = daemon_connect(SHIM_SOCKET_SUFFIX, SOCK_SEQPACKET, path);
		if (watcher->daemon >= 0)
			send_with_fd(watcher->daemon, &watcher->request, sizeof(watcher->request),
				     -1);
	}
	return watcher->daemon < 0 ? watcher->connect_ns : UINT64_MAX;
}

static void measure_checks(struct stack_watcher *watcher, bool is_sampling)
{
	uint64_t cpu_ns;

	if (is_sampling) {
		watcher->idle_checks = 0;
	} else if (watcher->idle_checks++ % MEASURED_CHECKS == 0) {
		cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		if (watcher->idle_checks > 1)
			watcher->check_gap_ns = MIN((cpu_ns - watcher->idle_cpu_ns) /
							    MEASURED_CHECKS * CHECK_BUDGET_DIVISOR,
						    CHECK_GAP_MAX_NS);
		watcher->idle_cpu_ns = cpu_ns;
	}
}

uint64_t watcher_advance(struct stack_watcher *watcher)
{
	uint64_t next_ns = stay_connected(watcher), due_ns;
	bool is_sampling = !LIST_EMPTY(&watcher->profiles);
	struct watched_shim *shim;

	LIST_FOREACH(shim, &watcher->shims, link) {
		due_ns = watched_shim_advance(shim, watcher->check_gap_ns, &is_sampling);
		next_ns = MIN(next_ns, due_ns);
	}
	for (struct cpu_profile *profile = LIST_FIRST(&watcher->profiles), *next; profile;
	     profile = next) {
		next = LIST_NEXT(profile, link);
		due_ns = cpu_profile_advance(profile);
		if (due_ns)
			next_ns = MIN(next_ns, due_ns);
		else
			remove_profile(profile);
	}
	measure_checks(watcher, is_sampling);
	return next_ns;
}
