#include "daemon/gpu-use.h"

#include <string.h>

#include "daemon/process-monitor.h"

/* These open a GPU for a compositor, and keep a copy of the descriptor. */
static bool is_broker(const struct process *process)
{
	static const char *const names[] = { "systemd", "systemd-logind", "elogind",
					     "elogind-daemon", "seatd" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strcmp(process->info.name, names[i]) == 0)
			return true;
	return process->info.id.pid == 1;
}

/* Whoever used a GPU last; failing that the parent, which is older than its children. */
static int better_claim_first(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	if (a->is_broker != b->is_broker)
		return a->is_broker - b->is_broker;
	if (a->used_sample != b->used_sample)
		return a->used_sample > b->used_sample ? -1 : 1;
	if (a->process.start_ticks != b->process.start_ticks)
		return a->process.start_ticks < b->process.start_ticks ? -1 : 1;
	return a->process.pid - b->process.pid;
}

void holders_add(struct holders *holders, const struct process *process,
		 const struct process_fd *fd)
{
	if (ARRAY_GROW(holders->items, holders->capacity, holders->count + 1) < 0)
		return;
	holders->items[holders->count++] = (struct holder){
		.process = process->info.id,
		.fd = fd->file.fd,
		.used_sample = process->ioctl_sample,
		.is_broker = is_broker(process),
		.is_placed = fd->pdev_decided,
		.holding = fd->was_read ? HOLDING_READ : HOLDING_UNREAD,
	};
}

void holders_rank(struct holders *holders)
{
	if (holders->count > 1)
		qsort(holders->items, holders->count, sizeof(*holders->items), better_claim_first);
}

struct process_fd *gpu_use_find_fd(const struct store *store, const struct holder *holder,
				   struct process **ret_process)
{
	struct process *process = *ret_process = store_find_process(store, holder->process);

	for (size_t i = 0; process && i < process->fd_count; i++)
		if (process->fds[i].file.fd == holder->fd)
			return &process->fds[i];
	return NULL;
}

void gpu_use_begin(struct store *store)
{
	for (size_t i = 0; i < store->process_count; i++)
		store->processes[i]->gpu_count = 0;
}

static struct process_gpu *entry_for(struct process *process, const char *gpu)
{
	struct process_gpu *entry;

	for (size_t i = 0; i < process->gpu_count; i++)
		if (process->gpus[i].id == gpu)
			return &process->gpus[i];
	if (ARRAY_GROW(process->gpus, process->gpu_capacity, process->gpu_count + 1) < 0)
		return NULL;
	entry = &process->gpus[process->gpu_count++];
	entry->id = gpu;
	entry->use.engines.count = entry->use.resident.count = entry->use.shared.count = 0;
	entry->values[USE_CLIENTS] = 0;
	return entry;
}

void gpu_use_add(struct store *store, const struct rootfs *root, const char *id,
		 const struct gpu *gpu, const struct client_use *client, bool is_stale)
{
	struct process *process =
		client->listed_ns ? process_meet(store, root, client->owner.pid, client->listed_ns)
				  : store_find_process(store, client->owner);
	struct process_gpu *entry =
		process && !process->last_sample ? entry_for(process, id) : NULL;
	const struct named_values *engines = &client->use.engines;

	if (!entry)
		return;
	entry->index = (size_t)(gpu - store->gpus);
	for (size_t i = 0; i < engines->count; i++)
		named_add(&entry->use.engines, engines->items[i].name,
			  is_stale ? NAN : engines->items[i].value);
	named_add_all(&entry->use.resident, &client->use.resident);
	named_add_all(&entry->use.shared, &client->use.shared);
	entry->values[USE_CLIENTS]++;
}

void gpu_use_end(struct store *store)
{
	for (size_t i = 0; i < store->process_count; i++) {
		struct process *process = store->processes[i];
		double busy = NAN, memory = NAN;

		for (size_t k = 0; k < process->gpu_count; k++) {
			struct process_gpu *entry = &process->gpus[k];

			named_limit_to_100(&entry->use.engines);
			entry->values[USE_BUSY] = named_max(&entry->use.engines);
			entry->values[USE_MEMORY] = named_sum(&entry->use.resident);
			busy = add_known(busy, entry->values[USE_BUSY]);
			memory = add_known(memory, entry->values[USE_MEMORY]);
		}
		process->values[PROCESS_GPU] = busy;
		process->values[PROCESS_GPU_MEMORY] = memory;
	}
}
