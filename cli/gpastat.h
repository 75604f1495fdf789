/* gpastat's views. Each prints what one reply of the API holds. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* GPUs, the host and processes. */
void print_snapshot(const json_t *snapshot);

/* A line for each source that is missing. */
void print_missing_sources(const json_t *snapshot);

void print_hitch_heading(void);
void print_hitch(const json_t *hitch);
