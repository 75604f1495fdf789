/* A system-wide perf counter. */
#pragma once

#include <stdint.h>

/* Returns a descriptor, or a negative errno. */
int perf_counter_open(uint32_t type, uint64_t config, int cpu);

/* Its count so far, or NAN. */
double perf_counter_read(int fd);
