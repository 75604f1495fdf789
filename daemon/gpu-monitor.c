#include "daemon/gpu-monitor.h"

#include <math.h>
#include <string.h>
#include <sys/eventfd.h>

#include "daemon/gpu-worker.h"
#include "drm-probes/ioctl-names.h"

/* An entry outlives its GPU, because stalls and totals point at its id. */
struct entry {
	struct gpu_device device;
	struct gpu_worker *worker;
	bool present, has_work, awaited;
};

struct gpu_monitor {
	const struct rootfs *root;
	struct store *store;
	int eventfd;
	uint64_t signature;
	bool rescan_again;
	int discovery_error;
	struct entry entries[GPUS_MAX];
	size_t count;
};

static struct entry *entry_for(struct gpu_monitor *monitor, const char *id)
{
	for (size_t i = 0; i < monitor->count; i++)
		if (strcmp(monitor->entries[i].device.info.id, id) == 0)
			return &monitor->entries[i];
	return monitor->count < GPUS_MAX ? &monitor->entries[monitor->count++] : NULL;
}

static void rescan(struct gpu_monitor *monitor)
{
	_cleanup_free_ struct gpu_device *devices = calloc(GPUS_MAX, sizeof(*devices));
	int count = devices ? gpu_discover(monitor->root, devices) : -ENOMEM;

	monitor->discovery_error = MIN(count, 0);
	for (size_t i = 0; i < monitor->count; i++)
		monitor->entries[i].present = false;
	for (int i = 0; i < count; i++) {
		struct entry *entry = entry_for(monitor, devices[i].info.id);

		if (!entry)
			continue;
		if (strcmp(entry->device.path, devices[i].path) != 0 ||
		    strcmp(entry->device.info.driver, devices[i].info.driver) != 0)
			gpu_worker_free(take_ptr(entry->worker));
		entry->device = devices[i];
		entry->present = true;
	}
	for (size_t i = 0; i < monitor->count; i++)
		if (!monitor->entries[i].present)
			gpu_worker_free(take_ptr(monitor->entries[i].worker));
}

static void follow_sysfs(struct gpu_monitor *monitor)
{
	uint64_t signature = gpu_nodes_signature(monitor->root);
	bool changed = signature != monitor->signature;

	if (changed || monitor->rescan_again)
		rescan(monitor);
	monitor->signature = signature;
	/* A node is listed a moment before all of its files are there. */
	monitor->rescan_again = changed;
}

int gpu_monitor_new(const struct rootfs *root, struct store *store, struct gpu_monitor **ret)
{
	_cleanup_free_ struct gpu_monitor *monitor = calloc(1, sizeof(*monitor));

	if (!monitor)
		return -ENOMEM;
	monitor->root = root;
	monitor->store = store;
	monitor->eventfd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (monitor->eventfd < 0)
		return negative_errno();
	*ret = take_ptr(monitor);
	return 0;
}

void gpu_monitor_free(struct gpu_monitor *monitor)
{
	if (!monitor)
		return;
	for (size_t i = 0; i < monitor->count; i++)
		gpu_worker_free(monitor->entries[i].worker);
	closep(&monitor->eventfd);
	free(monitor);
}

int gpu_monitor_fd(const struct gpu_monitor *monitor)
{
	return monitor->eventfd;
}

void gpu_monitor_start_reads(struct gpu_monitor *monitor)
{
	follow_sysfs(monitor);
	for (struct entry *e = monitor->entries; e < monitor->entries + monitor->count; e++) {
		if (e->present && !e->worker)
			gpu_worker_new(monitor->root, &e->device, monitor->eventfd, &e->worker);
		e->awaited = e->worker && gpu_worker_request(e->worker, e->has_work);
		e->has_work = false;
	}
}

bool gpu_monitor_reads_done(const struct gpu_monitor *monitor)
{
	for (const struct entry *e = monitor->entries; e < monitor->entries + monitor->count; e++) {
		struct gpu_sample unused;

		if (e->awaited && e->worker && !gpu_worker_result(e->worker, &unused))
			return false;
	}
	return true;
}

static bool lacks_sensors(const struct gpu_sample *sample)
{
	for (size_t i = 0; i < GPU_METRICS; i++)
		if (!isnan(sample->values[i]))
			return false;
	return sample->state != GPU_ASLEEP;
}

static void set_gpus_status(const struct gpu_monitor *monitor, struct source_status *status)
{
	if (monitor->store->gpu_count > 0)
		source_set_ok(status);
	else if (monitor->discovery_error && monitor->discovery_error != -ENOENT)
		source_set(status, SOURCE_UNAVAILABLE, "cannot list /sys/class/drm (%s)",
			   strerror(-monitor->discovery_error));
	else
		source_set(status, SOURCE_UNAVAILABLE, "no GPU in /sys/class/drm: %s",
			   monitor->root->live ? "load its driver, if there is one"
					       : "the capture holds none");
}

static void set_sensors_status(const struct store *store, const struct gpu *late,
			       struct source_status *status)
{
	const struct gpu *bare = NULL;
	enum source_state state = SOURCE_UNAVAILABLE;

	for (const struct gpu *gpu = store->gpus; gpu < store->gpus + store->gpu_count; gpu++) {
		if (!lacks_sensors(&gpu->sample))
			state = SOURCE_PARTIAL;
		else if (!bare)
			bare = gpu;
	}
	if (late)
		source_set(status, state, "%s does not answer in time: see the kernel's log",
			   late->info.id);
	else if (bare)
		source_set(status, state, "%s (%s) has no sensors that gpad can read",
			   bare->info.id, bare->info.driver);
	else if (state == SOURCE_UNAVAILABLE)
		source_set(status, state, "there is no GPU to read");
	else
		source_set_ok(status);
}

void gpu_monitor_publish(struct gpu_monitor *monitor)
{
	struct store *store = monitor->store;
	const struct gpu *late = NULL;

	store->gpu_count = 0;
	for (const struct entry *e = monitor->entries; e < monitor->entries + monitor->count; e++) {
		struct gpu *gpu = &store->gpus[store->gpu_count];

		if (!e->present)
			continue;
		store->gpu_count++;
		*gpu = (struct gpu){ .info = e->device.info };
		metrics_set_unknown(gpu->sample.values, GPU_METRICS);
		if (e->worker && !gpu_worker_result(e->worker, &gpu->sample)) {
			store->losses[LOSS_LATE_SENSOR_READS]++;
			late = gpu;
		}
	}
	set_gpus_status(monitor, &store->sources[SOURCE_GPUS]);
	set_sensors_status(store, late, &store->sources[SOURCE_SENSORS]);
}

/* A GPU that is present wins over one that had the same node before. */
static struct entry *find_node(struct gpu_monitor *monitor, dev_t node)
{
	struct entry *found = NULL;

	for (struct entry *e = monitor->entries; e < monitor->entries + monitor->count; e++)
		for (size_t i = 0; i < e->device.node_count; i++)
			if (e->device.nodes[i] == node && (!found || e->present))
				found = e;
	return found;
}

struct ioctl_label gpu_monitor_label(struct gpu_monitor *monitor, dev_t node, uint8_t number)
{
	const struct entry *entry = find_node(monitor, node);

	/* A new GPU can be used before the next sample finds it. */
	if (!entry) {
		follow_sysfs(monitor);
		entry = find_node(monitor, node);
	}
	return (struct ioctl_label){
		.name = ioctl_name(entry ? entry->device.info.driver : NULL, number),
		.gpu = entry ? entry->device.info.id : NULL,
	};
}

void gpu_monitor_note_work(struct gpu_monitor *monitor, dev_t node)
{
	struct entry *entry = find_node(monitor, node);

	if (entry)
		entry->has_work = true;
}
