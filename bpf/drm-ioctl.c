/* Loads the DRM probes, and reads their stalls and totals. */
#include "bpf/drm-ioctl.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <malloc.h>
#include <string.h>

#include "bpf/drm-ioctl-shared.h"
#include "bpf/loading.h"
#include "bpf/probes.skel.h"
#include "bpf/stacks.h"
#include "common/util/clock.h"
#include "common/util/text.h"

/* The gap between two ioctls in a loop is 5 to 9 times the cheapest system call. */
#define BACK_TO_BACK_SYSTEM_CALLS 16

struct ioctl_probe {
	struct ioctl_probe_options options;
	uint32_t pid_namespace;
	feature_set features;
	struct probes_bpf *skeleton;
	struct ring_buffer *stalls;
	struct stacks *stacks;
};

DEFINE_CLEANUP(struct ioctl_probe *, ioctl_probe_free)

static struct ioctl_target target_of(const struct ioctl_key *key)
{
	return (struct ioctl_target){ user_dev(key->device), key->number };
}

static int on_event(void *userdata, void *data, size_t size)
{
	static const char *const fence_waits[FENCE_WAITS] = {
		[FENCE_WAIT] = "dma_fence_wait",
		[FENCE_DMA_BUF_POLL] = "dma_buf_poll",
		[FENCE_SYNC_FILE_POLL] = "sync_file_poll",
	};
	struct ioctl_probe *probe = userdata;
	const struct stall_event *event = data;
	struct stall stall;

	if (size < sizeof(*event))
		return 0;
	stall = (struct stall){
		.process = process_of(event->key.pid, event->key.start_boottime_ns, &event->caller),
		.start_ns = event->start_ns,
		.end_ns = event->end_ns,
		.busy_ns = event->busy_ns,
		.cpu_ns = event->cpu_ns,
		.calls = event->calls,
		.tid = (pid_t)event->tid,
		.own_tid = (pid_t)event->own_tid,
		.is_fence = event->origin == STALL_FENCE,
		.stack = ioctl_probe_has(probe, FEATURE_STACK_NAMES)
				 ? stacks_name(probe->stacks, &event->stack)
				 : NULL,
	};
	text_copy(stall.thread_name, sizeof(stall.thread_name), event->thread_name);
	memcpy(stall.waiters, event->waiters.own_tids, sizeof(stall.waiters));
	if (stall.is_fence)
		stall.ioctl.name = fence_waits[event->key.number % FENCE_WAITS];
	probe->options.on_stall(&stall, target_of(&event->key), probe->options.userdata);
	return 0;
}

static uint64_t cheapest_system_call_ns(void)
{
	const unsigned int rounds = 10, calls = 50;
	uint64_t least_ns = UINT64_MAX;

	for (unsigned int round = 0; round < rounds; round++) {
		uint64_t start_ns = monotonic_ns(), spent_ns;

		for (unsigned int i = 0; i < calls; i++)
			getppid();
		spent_ns = monotonic_ns() - start_ns;
		least_ns = MIN(least_ns, spent_ns / calls);
	}
	return least_ns;
}

static void detach(struct ioctl_probe *probe)
{
	ring_buffer__free(take_ptr(probe->stalls));
	stacks_free(take_ptr(probe->stacks));
	probes_bpf__destroy(take_ptr(probe->skeleton));
}

static int attach(feature_set features, void *userdata)
{
	struct ioctl_probe *probe = userdata;
	struct probes_bpf *skeleton;
	int r;

	detach(probe);
	skeleton = probe->skeleton = probes_bpf__open();
	if (!skeleton)
		return negative_errno();
	skeleton->rodata->stall_threshold_ns = probe->options.stall_threshold_ns;
	skeleton->rodata->back_to_back_ns = BACK_TO_BACK_SYSTEM_CALLS * cheapest_system_call_ns();
	skeleton->rodata->daemon_pid_namespace = probe->pid_namespace;
	skeleton->rodata->daemon_pid = (__u32)getpid();
	bpf_program__set_autoattach(skeleton->progs.list_gpu_files, false);
	bpf_program__set_autoattach(skeleton->progs.save_stack, false);
	bpf_program__set_autoattach(skeleton->progs.name_symbol, false);
	bpf_program__set_autoattach(skeleton->progs.list_vendor_functions, false);
	features_select(skeleton, features);
	r = probes_bpf__load(skeleton);
	if (r >= 0)
		r = stacks_new(skeleton, &probe->stacks);
	if (r < 0)
		return r;
	probe->stalls = ring_buffer__new(bpf_map__fd(skeleton->maps.stalls), on_event, probe, NULL);
	if (!probe->stalls)
		return negative_errno();
	return probes_bpf__attach(skeleton);
}

int ioctl_probe_new(const struct rootfs *root, const struct ioctl_probe_options *options,
		    struct source_status *status, struct ioctl_probe **ret)
{
	_cleanup_(ioctl_probe_freep) struct ioctl_probe *probe = calloc(1, sizeof(*probe));

	if (!probe)
		return -ENOMEM;
	if (!options->verbose)
		libbpf_set_print(NULL);
	probe->options = *options;
	probe->pid_namespace = own_pid_namespace(root);
	probe->features = features_attach(root, attach, probe, status);
	/* Loading parses the kernel's BTF, megabytes that malloc would keep. */
	malloc_trim(0);
	if (!probe->features)
		return -EOPNOTSUPP;
	*ret = take_ptr(probe);
	return 0;
}

void ioctl_probe_free(struct ioctl_probe *probe)
{
	if (!probe)
		return;
	detach(probe);
	free(probe);
}

bool ioctl_probe_has(const struct ioctl_probe *probe, enum probe_feature feature)
{
	return probe && has_feature(probe->features, feature);
}

struct probes_bpf *ioctl_probe_skeleton(const struct ioctl_probe *probe)
{
	return probe->skeleton;
}

int ioctl_probe_fd(const struct ioctl_probe *probe)
{
	return bpf_map__fd(probe->skeleton->maps.stalls);
}

int ioctl_probe_sleepers_fd(const struct ioctl_probe *probe)
{
	return bpf_map__fd(probe->skeleton->maps.sleepers);
}

void ioctl_probe_fetch_stacks(struct ioctl_probe *probe)
{
	stacks_fetch(probe->stacks);
}

void ioctl_probe_read_stalls(struct ioctl_probe *probe)
{
	if (probe)
		ring_buffer__consume(probe->stalls);
}

void ioctl_probe_set_drawing(struct ioctl_probe *probe, pid_t pid,
			     const pid_t own_tids[static DRAWING_THREADS_MAX])
{
	bpf_map_update_elem(bpf_map__fd(probe->skeleton->maps.drawing), &pid, own_tids, BPF_ANY);
}

static bool report_totals(const void *map_key, const void *map_value, void *userdata)
{
	const struct ioctl_probe *probe = userdata;
	const struct ioctl_key *key = map_key;
	const struct ioctl_value *value = map_value;
	struct process_info process = process_of(key->pid, key->start_boottime_ns, &value->caller);
	struct ioctl_totals totals = { .total_ns = value->total_ns, .max_ns = value->max_ns };

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		totals.histogram[i] = value->histogram[i];
		totals.count += value->histogram[i];
	}
	return probe->options.on_totals(&process, target_of(key), &totals, value->idle_count,
					probe->options.userdata);
}

int ioctl_probe_read_totals(struct ioctl_probe *probe)
{
	return walk_map(probe->skeleton->maps.totals, report_totals, probe);
}

struct ioctl_losses ioctl_probe_losses(const struct ioctl_probe *probe)
{
	const struct probes_bpf *skeleton = probe->skeleton;

	/* A skipped entry is counted by the exit probe, which then finds no start time. */
	return (struct ioctl_losses){
		.calls = skeleton->bss->lost_calls + skipped_runs(skeleton->progs.drm_ioctl_exit),
		.stalls = skeleton->bss->lost_stalls,
	};
}
