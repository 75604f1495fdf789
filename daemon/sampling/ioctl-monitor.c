/* Receives stalls and ioctl totals from the eBPF probes, and labels them. */
#include "daemon/sampling/ioctl-monitor.h"

#include <string.h>

#include "common/util/loop.h"
#include "common/util/text.h"
#include "daemon/frames/join.h"
#include "daemon/sampling/kprobe-process.h"
#include "daemon/store/totals.h"
#include "drm-probes/vendor-nodes.h"

#define STACK_WAKE_UPS_PER_S 20

struct ioctl_monitor {
	const struct rootfs *root;
	struct store *store;
	struct gpu_monitor *gpus;
	struct ioctl_probe *probe;
	struct kprobe_process kprobes;
	bool has_drm;
	sd_event_source *source, *stacks;
	struct source_status at_start; /* which says what the kernel refused */
	uint64_t dropped_calls;        /* counted by the kernel, but with no room in the store */
};

DEFINE_CLEANUP(struct ioctl_monitor *, ioctl_monitor_free)

static void on_stall(struct stall *stall, struct ioctl_target target, void *userdata)
{
	struct ioctl_monitor *monitor = userdata;
	struct process *process;

	/* A camera has fences too, so such a wait does not make a process one of the GPU's. */
	if (!stall->is_fence) {
		process = store_watch_process(monitor->store, &stall->process, monotonic_ns());
		if (process)
			process->ioctls.stall_count++;
		stall->ioctl = gpu_monitor_label(monitor->gpus, target);
	}
	totals_add_stall(&monitor->store->totals, stall);
	join_stall(monitor->store, stall);
}

static struct process_ioctl *entry_for(struct ioctl_monitor *monitor, struct process *process,
				       struct ioctl_target target)
{
	struct process_ioctl *entry;

	for (size_t i = 0; i < process->ioctls.count; i++) {
		entry = &process->ioctls.items[i];
		if (entry->device == target.device && entry->number == target.number)
			return entry;
	}
	if (process->ioctls.count == PROCESS_IOCTLS_MAX ||
	    ARRAY_GROW(process->ioctls.items, process->ioctls.capacity, process->ioctls.count + 1) <
		    0)
		return NULL;
	entry = &process->ioctls.items[process->ioctls.count++];
	*entry = (struct process_ioctl){
		.device = target.device,
		.number = target.number,
		.label = gpu_monitor_label(monitor->gpus, target),
	};
	return entry;
}

static bool on_totals(const struct process_info *info, struct ioctl_target target,
		      const struct ioctl_totals *totals, uint64_t idle_count, void *userdata)
{
	struct ioctl_monitor *monitor = userdata;
	struct process *process = store_watch_process(monitor->store, info, monotonic_ns());
	struct process_ioctl *entry = process ? entry_for(monitor, process, target) : NULL;

	if (!entry) {
		monitor->dropped_calls += totals->count;
		return false;
	}
	/* Which GPU has a vendor's node is known only once that GPU has been read. */
	if (!entry->label.gpu && is_vendor_node(target.device) &&
	    totals->count != entry->totals.count)
		entry->label = gpu_monitor_label(monitor->gpus, target);
	if (totals->count - idle_count > entry->totals.count - entry->idle_count) {
		gpu_monitor_note_work(monitor->gpus, target.device);
		process->ioctls.last_sample = monitor->store->sample + 1;
	}
	totals_add_ioctls(&monitor->store->totals, entry->label, &entry->totals, totals);
	entry->totals = *totals;
	entry->idle_count = idle_count;
	return !process->last_sample;
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	ioctl_probe_read_stalls(userdata);
	return 0;
}

static int on_sleeper(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	ioctl_probe_fetch_stacks(userdata);
	return 0;
}

int ioctl_monitor_new(sd_event *event, const struct rootfs *root, const struct settings *settings,
		      struct store *store, struct gpu_monitor *gpus, struct ioctl_monitor **ret)
{
	_cleanup_(ioctl_monitor_freep) struct ioctl_monitor *monitor = calloc(1, sizeof(*monitor));
	struct ioctl_probe_options options = {
		.stall_threshold_ns = settings->stall_threshold_ns,
		.verbose = settings->verbose,
		.on_stall = on_stall,
		.on_totals = on_totals,
		.userdata = monitor,
	};
	int r;

	if (!monitor)
		return -ENOMEM;
	monitor->root = root;
	monitor->store = store;
	monitor->gpus = gpus;
	monitor->has_drm = rootfs_inode(root, "sys/class/drm");
	if (ioctl_probe_new(root, &options, &store->sources[SOURCE_BPF], &monitor->probe) < 0)
		return 0;
	monitor->at_start = store->sources[SOURCE_BPF];
	kprobe_process_start(&monitor->kprobes, root, monitor->probe);
	store->times_fences = ioctl_probe_has(monitor->probe, FEATURE_FENCE_WAITS);
	r = event_buffer_new(event, ioctl_probe_fd(monitor->probe), on_readable, monitor->probe,
			     &monitor->source);
	if (r >= 0)
		r = sd_event_add_io(event, &monitor->stacks,
				    ioctl_probe_sleepers_fd(monitor->probe), EPOLLIN, on_sleeper,
				    monitor->probe);
	if (r >= 0)
		r = sd_event_source_set_ratelimit(monitor->stacks, NS_PER_S / NS_PER_US,
						  STACK_WAKE_UPS_PER_S);
	if (r < 0)
		return r;
	*ret = take_ptr(monitor);
	return 0;
}

void ioctl_monitor_free(struct ioctl_monitor *monitor)
{
	if (!monitor)
		return;
	sd_event_source_disable_unref(monitor->source);
	sd_event_source_disable_unref(monitor->stacks);
	kprobe_process_stop(&monitor->kprobes);
	ioctl_probe_free(monitor->probe);
	free(monitor);
}

struct ioctl_probe *ioctl_monitor_probe(const struct ioctl_monitor *monitor)
{
	return monitor ? monitor->probe : NULL;
}

/* Without DRM, there is something to count only once a vendor's driver has been probed. */
static void follow_vendors(struct ioctl_monitor *monitor, struct source_status *status)
{
	const struct kprobe_process *kprobes = &monitor->kprobes;
	char missing[sizeof(status->reason)];
	bool counts;

	kprobe_process_read(&monitor->kprobes);
	counts = kprobes->report.ioctl_functions > 0;
	monitor->store->counts_ioctls |= counts || ioctl_probe_has(monitor->probe, FEATURE_IOCTLS);
	if (kprobes->report.error && vendor_driver_is_loaded(monitor->root)) {
		kprobe_process_explain(kprobes, missing, sizeof(missing));
		text_append(status->reason, sizeof(status->reason), "; ", missing);
		status->state = monitor->has_drm || counts ? SOURCE_PARTIAL : SOURCE_UNAVAILABLE;
	} else if (!monitor->has_drm && !counts) {
		source_set(status, SOURCE_UNAVAILABLE, NO_DRM_REASON);
	}
}

void ioctl_monitor_read(struct ioctl_monitor *monitor)
{
	struct source_status *status;
	struct ioctl_losses losses;
	int r;

	if (!monitor)
		return;
	ioctl_probe_read_stalls(monitor->probe);
	status = &monitor->store->sources[SOURCE_BPF];
	r = ioctl_probe_read_totals(monitor->probe);
	if (r < 0)
		source_set(status, SOURCE_PARTIAL,
			   "cannot read the ioctl totals (%s): use Linux 6.1 or later",
			   strerror(-r));
	else
		*status = monitor->at_start;
	follow_vendors(monitor, status);
	losses = ioctl_probe_losses(monitor->probe);
	monitor->store->losses[LOSS_IOCTLS] = losses.calls + monitor->dropped_calls;
	monitor->store->losses[LOSS_STALLS] = losses.stalls;
}
