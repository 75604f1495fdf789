/* Turns the swaps that uprobes report into frames. */
#include "daemon/sampling/swap-monitor.h"

#include "bpf/swaps.h"
#include "common/util/loop.h"
#include "daemon/frames/frame-log.h"
#include "daemon/frames/join.h"

struct swap_monitor {
	struct shim_context context;
	struct shim_server *shims;
	struct swap_probe *probe;
	sd_event_source *source;
	uint64_t shims_read_ns, stalls_read_ns;
};

DEFINE_CLEANUP(struct swap_monitor *, swap_monitor_free)

static void on_swap(const struct probed_swap *swap, void *userdata)
{
	struct swap_monitor *monitor = userdata;
	const struct shim_context *context = &monitor->context;
	struct process *process = store_find_process(context->store, swap->process.id);
	uint64_t time_ns = swap->at.time_ns;
	bool has_shim = process && process->shim.has_connected;

	/* A shim says hello before its first swap. */
	if (time_ns >= monitor->shims_read_ns && !has_shim &&
	    !(process && process->drawing.windows)) {
		monitor->shims_read_ns = monotonic_ns();
		shim_server_catch_up(monitor->shims);
	}
	/* A frame's stalls and jobs come before it too. */
	if (time_ns >= monitor->stalls_read_ns && !has_shim) {
		monitor->stalls_read_ns = monotonic_ns();
		shim_context_before_frames(context);
	}
	process = store_watch_process(context->store, &swap->process, time_ns);
	if (!process)
		return;
	frame_log_add_probed(context->store, process, context->rule, swap);
	join_follow_drawing(context->ioctls, process);
}

void swap_monitor_read(struct swap_monitor *monitor)
{
	if (!monitor)
		return;
	swap_probe_read(monitor->probe);
	job_monitor_settle_all(monitor->context.jobs);
	monitor->context.store->losses[LOSS_PROBED_SWAPS] = swap_probe_losses(monitor->probe);
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	swap_monitor_read(userdata);
	return 0;
}

int swap_monitor_new(sd_event *event, const struct shim_context *context, struct shim_server *shims,
		     struct swap_monitor **ret)
{
	_cleanup_(swap_monitor_freep) struct swap_monitor *monitor = calloc(1, sizeof(*monitor));
	int r;

	if (!monitor)
		return -ENOMEM;
	monitor->context = *context;
	monitor->shims = shims;
	if (swap_probe_new(context->root, on_swap, monitor, &context->store->sources[SOURCE_UPROBE],
			   &monitor->probe) < 0)
		return 0;
	r = event_buffer_new(event, swap_probe_fd(monitor->probe), on_readable, monitor,
			     &monitor->source);
	if (r < 0)
		return r;
	*ret = take_ptr(monitor);
	return 0;
}

void swap_monitor_free(struct swap_monitor *monitor)
{
	if (!monitor)
		return;
	sd_event_source_disable_unref(monitor->source);
	swap_probe_free(monitor->probe);
	free(monitor);
}
