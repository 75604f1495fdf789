#include "daemon/history-sample.h"

#include <string.h>

#include "common/text.h"

/*
 * The entries of one kind in a minute, of one user and of all users. For processes, a user's are a
 * multiple of what is stored. Twice as many may be busy, so that idle ones hide none of those.
 */
#define OWN_PROCESS_ENTRIES_FACTOR 4
#define OWN_GROUP_ENTRIES_MAX ((size_t)2048)
#define KIND_ENTRIES_MAX ((size_t)4096)
/* Every kind can reach its limit and leave room for the sums. */
#define ENTRIES_MAX (2 * KIND_ENTRIES_MAX * (HISTORY_KINDS - HISTORY_USER))
/* A sample or a reading that is this much overdue says nothing of the time since the last one. */
#define OVERDUE_MS 5000
#define GPU_POWER_MAX_W 5000

/* One sample's part of the entries. */
struct slice {
	struct history_sampler *sampler;
	const struct store *store;
	int64_t time_s, end_ms;
	double ms;
	const char *gpu;
};

void history_sampler_done(struct history_sampler *sampler)
{
	history_entries_done(&sampler->entries);
	free(sampler->meters);
}

static size_t count_between(const struct history_entries *entries, struct history_key begin,
			    struct history_key end)
{
	return history_entries_search(entries, &end) - history_entries_search(entries, &begin);
}

static bool has_room(const struct slice *slice, const struct history_key *key, bool is_busy)
{
	const struct history_entries *entries = &slice->sampler->entries;
	size_t own_max = history_is_group(key->kind)
				 ? OWN_GROUP_ENTRIES_MAX
				 : OWN_PROCESS_ENTRIES_FACTOR *
					   history_process_entries_max(slice->store->gpu_count);
	size_t all =
		count_between(entries, (struct history_key){ key->time_s, key->kind, 0, 0, "" },
			      (struct history_key){ key->time_s, key->kind + 1, 0, 0, "" });
	size_t own = count_between(
		entries, (struct history_key){ key->time_s, key->kind, key->uid, 0, "" },
		(struct history_key){ key->time_s, key->kind, key->uid, INT64_MAX, "" });

	return all < KIND_ENTRIES_MAX << is_busy && own < own_max << is_busy;
}

/* `level` is what the peak is taken of. Those of several calls in one sample add up. */
static struct history_entry *add(const struct slice *slice, struct history_key key, double value,
				 double energy_mj, double level)
{
	struct history_entries *entries = &slice->sampler->entries;
	int64_t first_ms = MAX(slice->end_ms - (int64_t)slice->ms, slice->time_s * 1000);
	struct history_entry *entry;
	bool is_first;

	key.time_s = slice->time_s;
	text_copy(key.gpu, sizeof(key.gpu), slice->gpu);
	entry = history_entries_find(entries, &key);
	if (!entry && key.kind > HISTORY_USER && !has_room(slice, &key, value > 0)) {
		key.subject = HISTORY_OTHERS;
		entry = history_entries_find(entries, &key);
	}
	if (!entry && entries->count < ENTRIES_MAX)
		entry = history_entries_get(entries, &key);
	if (!entry) {
		slice->sampler->dropped_count++;
		return NULL;
	}
	is_first = entry->sample != slice->store->sample;
	entry->sample = slice->store->sample;
	entry->held_bytes = is_first ? level : add_known(entry->held_bytes, level);
	history_figures_add(&entry->figures,
			    &(struct history_figures){ first_ms, slice->end_ms,
						       is_first * slice->ms, value * slice->ms,
						       energy_mj, entry->held_bytes });
	return entry;
}

static struct history_key key_of(enum history_kind kind, uid_t uid, const char *name)
{
	return (struct history_key){ .kind = kind,
				     .uid = uid,
				     .subject = history_subject(kind, name) };
}

static void add_total(const struct slice *slice, enum history_kind kind, double percent,
		      double energy_mj, double bytes)
{
	add(slice, (struct history_key){ .kind = kind, .uid = UID_UNKNOWN }, percent, energy_mj,
	    bytes);
}

static void add_series(const struct slice *slice, const struct metric_group *group,
		       const double *values)
{
	for (size_t i = 0; i < group->count; i++) {
		const struct metric *metric = &group->metrics[i];
		struct history_entry *entry =
			metric->kind == METRIC_GAUGE && isfinite(values[i])
				? add(slice, key_of(HISTORY_SERIES, UID_UNKNOWN, metric->key),
				      values[i], NAN, values[i])
				: NULL;

		if (entry)
			history_entry_set_text(entry, HISTORY_TEXT_NAME, metric->key);
	}
}

/* Each way of grouping has entries of its own: a group's peak is not the sum of its members'. */
static void add_process(const struct slice *slice, const struct process *process, double percent,
			double energy_mj, double bytes)
{
	const struct process_origin *origin = &process->origin;
	const char *const texts[HISTORY_TEXTS] = {
		process->info.name, process->user,     process->command,
		origin->unit,       origin->container, origin->pod,
	};
	static const enum history_text labels[HISTORY_KINDS] = {
		[HISTORY_USER] = HISTORY_TEXT_USER,
		[HISTORY_CONTAINER] = HISTORY_TEXT_CONTAINER,
		[HISTORY_POD] = HISTORY_TEXT_POD,
		[HISTORY_UNIT] = HISTORY_TEXT_UNIT,
	};

	for (enum history_kind kind = HISTORY_USER; kind < HISTORY_KINDS; kind++) {
		struct history_key key = key_of(kind, process->info.uid,
						history_is_group(kind) ? texts[labels[kind]] : "");
		struct history_entry *entry;

		if (kind == HISTORY_PROCESS)
			key.subject =
				history_process_subject(process->info.id, slice->sampler->boot_id);
		entry = add(slice, key, percent, energy_mj, bytes);
		for (enum history_text text = 0; entry && text < HISTORY_TEXTS; text++)
			if (text == HISTORY_TEXT_USER ||
			    (entry->key.subject != HISTORY_OTHERS &&
			     (kind == HISTORY_PROCESS || text == labels[kind])))
				history_entry_set_text(entry, text, texts[text]);
	}
}

/* An energy counter misses nothing between two samples, so it is preferred while it moves. */
static double power_of(struct history_meter *meter, const struct gpu *gpu)
{
	const double *values = gpu->sample.values;
	double power_w = NAN;

	if (strcmp(meter->gpu, gpu->info.id) != 0) {
		*meter = (struct history_meter){ .energy_j.value = NAN };
		text_copy(meter->gpu, sizeof(meter->gpu), gpu->info.id);
	}
	if (values[GPU_ENERGY] != meter->energy_j.value)
		power_w = counter_power(&meter->energy_j, values[GPU_ENERGY], NAN, GPU_POWER_MAX_W,
					(struct moment){ .time_ns = gpu->sample.read_ns });
	return isnan(power_w) ? values[GPU_POWER] : power_w;
}

/* `claimed` is its processes' load. Returns the energy of a percent of that. */
static double add_gpu(struct slice *slice, const struct gpu *gpu, double power_w, double claimed)
{
	const struct store *store = slice->store;
	const struct gpu_sample *sample = &gpu->sample;
	/* The readings of a GPU that is left to fall asleep are old on purpose. */
	bool is_current = sample->state == GPU_IDLE ||
			  ns_to_ms(SUB_OR_ZERO(store->sample_ns, sample->read_ns)) <
				  (double)store->interval_ms + OVERDUE_MS;
	double busy = sample->state == GPU_ASLEEP ? 0 : is_current ? sample->values[GPU_BUSY] : NAN;
	double energy_mj = is_current ? power_w * slice->ms : NAN, unclaimed, mj_per_percent;

	slice->gpu = gpu->info.id;
	if (is_current)
		add_series(slice, &gpu_metrics, sample->values);
	/* Processes on different engines can be busy for more than 100 % together. */
	busy = fmax(busy, claimed);
	unclaimed = busy - fmax(claimed, 0);
	mj_per_percent = energy_mj / fmax(busy, 100);
	add_total(slice, HISTORY_GPU, busy, energy_mj,
		  is_current ? sample->values[GPU_VRAM_USED] : NAN);
	if (busy < 100)
		add_total(slice, HISTORY_IDLE, NAN, (100 - busy) * mj_per_percent, NAN);
	if (unclaimed > 0 || (isnan(busy) && !isnan(energy_mj)))
		add_total(slice, HISTORY_UNATTRIBUTED, unclaimed,
			  isnan(busy) ? energy_mj : unclaimed * mj_per_percent, NAN);
	return mj_per_percent;
}

static size_t count_uses(const struct store *store, const struct process *process)
{
	return process_in_sample(process, store->sample) ? process->gpu_count : 0;
}

static void add_gpus(struct slice *slice)
{
	const struct store *store = slice->store;
	struct process *const *end = store->processes + store->process_count;
	double claimed[GPUS_MAX], mj_per_percent[GPUS_MAX];

	metrics_set_unknown(claimed, store->gpu_count);
	for (struct process *const *process = store->processes; process < end; process++) {
		for (size_t i = 0; i < count_uses(store, *process); i++) {
			const struct process_gpu *use = &(*process)->gpus[i];

			claimed[use->index] = add_known(claimed[use->index], use->values[USE_BUSY]);
		}
	}
	for (size_t i = 0; i < store->gpu_count; i++) {
		const struct gpu *gpu = &store->gpus[i];

		mj_per_percent[i] =
			add_gpu(slice, gpu, power_of(&slice->sampler->meters[i], gpu), claimed[i]);
	}
	for (struct process *const *process = store->processes; process < end; process++) {
		for (size_t i = 0; i < count_uses(store, *process); i++) {
			const struct process_gpu *use = &(*process)->gpus[i];
			double percent = use->values[USE_BUSY];

			slice->gpu = use->id;
			add_process(slice, *process, percent, percent * mj_per_percent[use->index],
				    use->values[USE_MEMORY]);
		}
	}
}

/* One that came and went between two samples, or that draws without a client to its name. */
static void add_clientless(struct slice *slice, const struct process *process)
{
	const struct store *store = slice->store;

	if (process->gpu_count > 0 || !process_is_listed(process, store->sample) ||
	    (process->first_sample != store->sample && process->ioctl_sample != store->sample &&
	     !(process->frame_sample.window && process->frame_sample.values[FRAME_FPS] > 0)))
		return;
	slice->gpu = process->frame_sample.gpu;
	for (size_t i = 0; !*slice->gpu && i < process->ioctl_count; i++)
		if (process->ioctls[i].label.gpu)
			slice->gpu = process->ioctls[i].label.gpu;
	add_process(slice, process, NAN, NAN, NAN);
}

/* The time that the sample stands for. The monotonic clock leaves a suspend out. */
static double take_span_ms(struct history_sampler *sampler, const struct store *store)
{
	double due_ms = (double)MAX(store->interval_ms, sampler->previous_interval_ms);
	double ms = sampler->previous_ns ? ns_to_ms(store->sample_ns - sampler->previous_ns) : 0;

	sampler->previous_ns = store->sample_ns;
	sampler->previous_interval_ms = store->interval_ms;
	return ms < due_ms + OVERDUE_MS ? ms : due_ms;
}

void history_sampler_add(struct history_sampler *sampler, const struct store *store,
			 int64_t unix_ms)
{
	struct slice slice = {
		.sampler = sampler,
		.store = store,
		.time_s = unix_ms / 1000 / HISTORY_MINUTE_S * HISTORY_MINUTE_S,
		.end_ms = unix_ms,
		.ms = take_span_ms(sampler, store),
		.gpu = "",
	};

	if (ARRAY_GROW(sampler->meters, sampler->meter_capacity, store->gpu_count) < 0) {
		sampler->dropped_count++;
		return;
	}
	for (; sampler->meter_count < store->gpu_count; sampler->meter_count++)
		sampler->meters[sampler->meter_count].gpu[0] = '\0';
	add_total(&slice, HISTORY_WATCH, NAN, NAN, NAN);
	add_series(&slice, &host_metrics, store->host.values);
	add_gpus(&slice);
	for (size_t i = 0; i < store->process_count; i++)
		add_clientless(&slice, store->processes[i]);
}
