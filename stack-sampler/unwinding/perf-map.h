/* The names that a JIT compiler gives its code in /tmp/perf-PID.map, as perf reads them. */
#pragma once

#include <stdio.h>

#include "stack-sampler/sampling/process.h"

#define PERF_MAP_ENTRIES_MAX 1000000

/* Starts zeroed. */
struct perf_map {
	struct jit_function {
		struct address_range range;
		char *name;
	} * functions; /* in the file's order */
	size_t count, capacity;
	off_t bytes_read;
};

/* Reads the whole lines that are new in a file. */
void perf_map_read(struct perf_map *map, FILE *file);

/* The same for a process's own file, if it has one. */
void perf_map_renew(struct perf_map *map, const struct sampled_process *process);

/* The latest entry wins, since a compiler reuses its memory. */
const struct jit_function *perf_map_find(const struct perf_map *map, uint64_t address);
void perf_map_done(struct perf_map *map);
