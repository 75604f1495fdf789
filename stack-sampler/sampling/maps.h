/* A snapshot of a process's memory map. It never changes, so threads may share it. */
#pragma once

#include <stdatomic.h>

#include "client/symbols/source-lines.h"
#include "common/util/rootfs.h"

struct memory_mapping {
	struct address_range range;
	uint64_t offset, inode;
	bool is_executable, is_deleted;
	const char *path; /* or a name such as "[stack]", or empty */
};

struct memory_map {
	atomic_uint references;
	struct memory_mapping *mappings;
	size_t count;
	char *text;
};

/* Reads "maps" in a process's directory. NULL if the process is gone or may not be read. */
struct memory_map *memory_map_read(const struct rootfs *directory);

/* These three take NULL. */
struct memory_map *memory_map_ref(struct memory_map *map);
void memory_map_unref(struct memory_map *map);
const struct memory_mapping *memory_map_find(const struct memory_map *map, uint64_t address);

/* Where the stack that this stack pointer is in ends, or 0. */
uint64_t memory_map_stack_end(const struct memory_map *map, uint64_t sp);
