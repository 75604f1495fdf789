/* One GPU's DRM clients: each counted once, charged to one process, with its use as rates. */
#pragma once

#include "common/counter.h"
#include "common/rootfs.h"
#include "common/samples.h"

enum holding {
	HOLDING_UNREAD,
	HOLDING_READ,
	HOLDING_CLOSED,  /* or open on something else by now */
	HOLDING_FOREIGN, /* its fdinfo names another GPU */
};

/* A process's descriptor for the GPU. Several can stand for one client. */
struct holder {
	struct process_id process;
	int fd;
	uint64_t used_sample; /* in which the process last made an ioctl, or 0 */
	bool is_broker;       /* it keeps descriptors for others, as logind does */
	bool is_placed;       /* here, whichever GPU its fdinfo names */
	enum holding holding;
	char pdev[16]; /* with HOLDING_FOREIGN */
};

struct client_use {
	struct process_id owner;
	/* Not 0: the owner's start time is not known, but it ran at this CLOCK_BOOTTIME. */
	uint64_t listed_ns;
	struct gpu_use use;
};

struct client {
	struct client_use charged;
	bool has_id, seen;
	uint64_t id;
	struct moment at;
	/* By engine: the highest busy figures so far, and the last timestamps. */
	struct named_values busy_ns, cycles, total_cycles;
};

/* Starts zeroed. */
struct client_table {
	struct client *clients;
	size_t count, capacity;
	bool driver_has_keys;
};

struct client_reading {
	const struct rootfs *root;
	const char *gpu;
	const char *unlisted_engine; /* one that the driver lists only once it has been used */
	struct moment (*clock)(void);
	struct holder *holders; /* a shared client goes to the first that holds it */
	size_t holder_count;
};

void client_table_done(struct client_table *table);

/* Reads each holder's fdinfo, which can block. Returns whether any client has done work. */
bool client_table_read(struct client_table *table, const struct client_reading *reading);

/* In place of a read that would wake the GPU: memory stays as it was, and engines are at rest. */
void client_table_rest(struct client_table *table, const struct client_reading *reading);

/* Each engine's use by all clients together. */
void client_table_engines(const struct client_table *table, struct named_values *ret);
