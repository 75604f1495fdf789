#include "drm-probes/clients.h"

#include <string.h>

#include "common/clock.h"
#include "drm-probes/fdinfo.h"

void client_table_done(struct client_table *table)
{
	free(table->clients);
}

static bool still_holds(const struct client_reading *reading, struct process_id process)
{
	for (size_t i = 0; i < reading->holder_count; i++)
		if (process_id_equal(reading->holders[i].process, process))
			return true;
	return false;
}

/* Without an id, a process's descriptors cannot be told apart, and count as one client. */
static struct client *client_for(struct client_table *table, const struct holder *holder,
				 bool has_id, uint64_t id)
{
	struct client *client;

	for (size_t i = 0; i < table->count; i++) {
		client = &table->clients[i];
		if (client->has_id == has_id &&
		    (has_id ? client->id == id
			    : process_id_equal(client->charged.owner, holder->process)))
			return client;
	}
	if (ARRAY_GROW(table->clients, table->capacity, table->count + 1) < 0)
		return NULL;
	client = &table->clients[table->count++];
	*client = (struct client){ .charged.owner = holder->process, .has_id = has_id, .id = id };
	return client;
}

/* A counter can step back for a while, so only what passes its highest value is new. */
static double advance(struct named_values *highest, const struct named_value *now)
{
	double before = named_get(highest, now->name);

	FILL(before, 0);
	named_set(highest, now->name, fmax(before, now->value));
	return fmax(now->value - before, 0);
}

static void set_engine(struct client *client, const struct fdinfo *info, const char *name,
		       double busy, double span)
{
	double capacity = fmax(named_get(&info->capacity, name), 1);

	named_default(&client->charged.use.engines, name,
		      span > 0 ? at_most_100(100 * busy / span / capacity) : NAN);
}

static bool update(struct client *client, struct fdinfo *info, const struct client_reading *reading)
{
	struct moment now = reading->clock();
	double span_ns = seconds_between(client->at, now) * NS_PER_S;
	struct gpu_use *use = &client->charged.use;

	if (info->is_client && reading->unlisted_engine)
		named_default(&info->busy_ns, reading->unlisted_engine, 0);
	use->engines.count = 0;
	for (size_t i = 0; i < info->busy_ns.count; i++) {
		const struct named_value *engine = &info->busy_ns.items[i];

		set_engine(client, info, engine->name, advance(&client->busy_ns, engine), span_ns);
	}
	for (size_t i = 0; i < info->cycles.count; i++) {
		const struct named_value *engine = &info->cycles.items[i];
		double span = named_get(&info->total_cycles, engine->name) -
			      named_get(&client->total_cycles, engine->name);

		set_engine(client, info, engine->name, advance(&client->cycles, engine),
			   isnan(span_ns) ? NAN : span);
	}
	named_copy(&client->total_cycles, &info->total_cycles);
	named_copy(&use->resident, &info->resident);
	named_copy(&use->shared, &info->shared);
	client->at = now;
	return named_max(&use->engines) > 0;
}

static enum holding read_holder(struct client_table *table, const struct client_reading *reading,
				struct holder *holder, struct fdinfo *ret)
{
	char text[FDINFO_BYTES_MAX];
	int r = rootfs_read(reading->root, text, sizeof(text), "proc/%d/fdinfo/%d",
			    holder->process.pid, holder->fd);

	fdinfo_parse(text, ret);
	table->driver_has_keys |= ret->is_client;
	if (r == -ENOENT || r == -ESRCH || (r == 0 && table->driver_has_keys && !ret->is_client))
		return HOLDING_CLOSED;
	if (holder->is_placed || !ret->pdev[0] || strcmp(ret->pdev, reading->gpu) == 0)
		return HOLDING_READ;
	memcpy(holder->pdev, ret->pdev, sizeof(holder->pdev));
	return HOLDING_FOREIGN;
}

static void forget_unseen(struct client_table *table)
{
	for (size_t i = table->count; i > 0; i--)
		if (!table->clients[i - 1].seen && i - 1 < --table->count)
			table->clients[i - 1] = table->clients[table->count];
}

bool client_table_read(struct client_table *table, const struct client_reading *reading)
{
	bool worked = false;

	/* What a client had under an owner that is gone is not for the next one to inherit. */
	for (size_t i = 0; i < table->count; i++)
		table->clients[i].seen = still_holds(reading, table->clients[i].charged.owner);
	forget_unseen(table);
	for (size_t i = 0; i < table->count; i++)
		table->clients[i].seen = false;

	for (size_t i = 0; i < reading->holder_count; i++) {
		struct holder *holder = &reading->holders[i];
		struct client *client;
		struct fdinfo info;

		holder->holding = read_holder(table, reading, holder, &info);
		if (holder->holding != HOLDING_READ || (holder->is_broker && !info.has_id))
			continue;
		client = client_for(table, holder, info.has_id, info.id);
		if (!client || client->seen)
			continue;
		client->seen = true;
		client->charged.owner = holder->process;
		worked |= update(client, &info, reading);
	}
	forget_unseen(table);
	return worked;
}

void client_table_rest(struct client_table *table, const struct client_reading *reading)
{
	for (size_t i = 0; i < table->count; i++) {
		struct client *client = &table->clients[i];
		struct named_values *engines = &client->charged.use.engines;

		client->seen = still_holds(reading, client->charged.owner);
		for (size_t k = 0; k < engines->count; k++)
			engines->items[k].value = 0;
	}
	forget_unseen(table);
	for (size_t i = 0; i < reading->holder_count; i++)
		if (reading->holders[i].holding == HOLDING_UNREAD && !reading->holders[i].is_broker)
			client_for(table, &reading->holders[i], false, 0);
}

void client_table_engines(const struct client_table *table, struct named_values *ret)
{
	ret->count = 0;
	for (size_t i = 0; i < table->count; i++)
		named_add_all(ret, &table->clients[i].charged.use.engines);
	named_limit_to_100(ret);
}
