#include "api/snapshot.h"

#include <string.h>

#include "api/reply.h"

static json_t *sources_json(const struct store *store)
{
	json_t *sources = json_object();

	for (enum source source = 0; source < SOURCES; source++) {
		const struct source_status *status = &store->sources[source];

		json_object_set_new(sources, source_name(source),
				    json_pack("{ss so}", "state", source_state_name(status->state),
					      "reason", value_text(status->reason)));
	}
	return sources;
}

static json_t *losses_json(const struct store *store)
{
	json_t *losses = json_object();

	for (size_t i = 0; i < LOSS_METRICS; i++)
		json_object_set_new(losses, loss_metrics.metrics[i].key,
				    value_count(store->losses[i]));
	return losses;
}

static json_t *host_json(const struct host_sample *sample)
{
	json_t *host = json_object(), *cores = json_array();

	add_metrics(host, &host_metrics, sample->values);
	for (size_t i = 0; i < sample->core_count; i++) {
		json_t *core = json_pack("{so}", "id", value_count(sample->cores[i].id));

		add_metrics(core, &core_metrics, sample->cores[i].values);
		json_array_append_new(cores, core);
	}
	json_object_set_new(json_object_get(host, "cpu"), "cores", cores);
	return host;
}

static json_t *gpu_json(const struct gpu *gpu, uint64_t sample_ns)
{
	static const char *const states[] = {
		[GPU_STATE_UNKNOWN] = NULL,
		[GPU_ASLEEP] = "asleep",
		[GPU_IDLE] = "idle",
		[GPU_ACTIVE] = "active",
	};
	const struct gpu_sample *sample = &gpu->sample;
	json_t *age = sample->read_ns
			      ? value_count(SUB_OR_ZERO(sample_ns, sample->read_ns) / NS_PER_MS)
			      : json_null();
	json_t *object = json_pack("{ss so so so so so}", "id", gpu->info.id, "card",
				   value_text(gpu->info.card), "driver",
				   value_text(gpu->info.driver), "name", value_text(gpu->info.name),
				   "state", value_text(states[sample->state]), "age_ms", age);

	add_metrics(object, &gpu_metrics, sample->values);
	/* The key is always there, and no back end reads throttle reasons. */
	json_object_set_new(object, "throttle", json_null());
	return object;
}

/* One ioctl's figures, over all the device nodes that it was made on. */
struct ioctl_sum {
	const char *name;
	struct ioctl_totals totals;
};

static void add_totals(struct ioctl_totals *sum, const struct ioctl_totals *more)
{
	sum->count += more->count;
	sum->total_ns += more->total_ns;
	sum->max_ns = MAX(sum->max_ns, more->max_ns);
	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		sum->histogram[i] += more->histogram[i];
}

static int most_time_first(const void *left, const void *right)
{
	const struct ioctl_sum *a = left, *b = right;

	return (a->totals.total_ns < b->totals.total_ns) -
	       (a->totals.total_ns > b->totals.total_ns);
}

/* The buckets that hold anything, each with its upper bound. */
static json_t *histogram_json(const struct ioctl_totals *totals)
{
	json_t *buckets = json_array();

	for (size_t i = 0; i < LATENCY_BUCKETS; i++)
		if (totals->histogram[i])
			json_array_append_new(
				buckets,
				json_pack("{so so}", "below_ms",
					  i + 1 < LATENCY_BUCKETS ? value_ms(NS_PER_US << i)
								  : json_null(),
					  "count", value_count(totals->histogram[i])));
	return buckets;
}

/* For one GPU, with histograms; or, given NULL, for all together and without. */
static json_t *ioctls_json(const struct process *process, const char *gpu)
{
	static struct ioctl_sum sums[PROCESS_IOCTLS_MAX];
	json_t *list = json_array();
	size_t count = 0;

	for (size_t i = 0; i < process->ioctl_count; i++) {
		const struct process_ioctl *entry = &process->ioctls[i];
		size_t k = 0;

		if (gpu && entry->label.gpu != gpu)
			continue;
		while (k < count && sums[k].name != entry->label.name)
			k++;
		if (k == count)
			sums[count++] = (struct ioctl_sum){ .name = entry->label.name };
		add_totals(&sums[k].totals, &entry->totals);
	}
	qsort(sums, count, sizeof(*sums), most_time_first);
	for (const struct ioctl_sum *sum = sums; sum < sums + count; sum++) {
		json_t *object = json_pack("{ss so so so}", "name", sum->name, "count",
					   value_count(sum->totals.count), "total_ms",
					   value_ms(sum->totals.total_ns), "max_ms",
					   value_ms(sum->totals.max_ns));

		if (gpu)
			json_object_set_new(object, "histogram", histogram_json(&sum->totals));
		json_array_append_new(list, object);
	}
	return list;
}

static json_t *process_gpus_json(const struct process *process, bool with_ioctls)
{
	json_t *list = json_array();

	for (size_t i = 0; i < process->ioctl_count; i++) {
		const char *gpu = process->ioctls[i].label.gpu;
		size_t first = 0;

		while (process->ioctls[first].label.gpu != gpu)
			first++;
		if (gpu && first == i)
			json_array_append_new(
				list, json_pack("{ss so*}", "id", gpu, "ioctls",
						with_ioctls ? ioctls_json(process, gpu) : NULL));
	}
	return list;
}

static json_t *frame_summary_json(const struct process *process)
{
	json_t *frames;

	if (!process->busiest_window)
		return json_null();
	frames = json_pack("{ss so}", "source", "shim", "window",
			   value_count(process->busiest_window));
	add_metrics(frames, &frame_metrics, process->frame_values);
	return frames;
}

static json_t *process_json(const struct store *store, const struct process *process, bool detail)
{
	bool has_bpf = store_has_bpf(store);
	json_t *object = json_pack("{si ss so sb}", "pid", process->info.id.pid, "name",
				   process->info.name, "uid", value_count(process->info.uid),
				   "exited", process->last_sample != 0);

	add_metrics(object, &process_metrics, process->values);
	json_object_set_new(object, "gpus",
			    has_bpf ? process_gpus_json(process, detail) : json_null());
	json_object_set_new(object, "ioctls", has_bpf ? ioctls_json(process, NULL) : json_null());
	json_object_set_new(object, "frames", frame_summary_json(process));
	return object;
}

json_t *process_detail_json(const struct store *store, const struct process *process)
{
	return json_pack("{si so}", "schema", API_SCHEMA, "process",
			 process_json(store, process, true));
}

json_t *snapshot_json(const struct store *store)
{
	json_t *gpus = json_array(), *processes = json_array();

	for (size_t i = 0; i < store->gpu_count; i++)
		json_array_append_new(gpus, gpu_json(&store->gpus[i], store->sample_ns));
	for (size_t i = 0; i < store->process_count; i++)
		if (process_in_sample(store->processes[i], store->sample))
			json_array_append_new(processes,
					      process_json(store, store->processes[i], false));
	/* clang-format off */
	return json_pack("{si so so so so so so so so}",
			 "schema", API_SCHEMA,
			 "time_unix_ms", value_count(unix_ms_at(store->sample_ns)),
			 "interval_ms", value_count(store->interval_ms),
			 "sample", value_count(store->sample),
			 "sources", sources_json(store),
			 "host", host_json(&store->host),
			 "gpus", gpus,
			 "processes", processes,
			 "losses", losses_json(store));
	/* clang-format on */
}
