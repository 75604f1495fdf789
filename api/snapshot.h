/* The latest sample as JSON. */
#pragma once

#include <jansson.h>

#include "daemon/store.h"

json_t *snapshot_json(const struct store *store);

/* A process as in the snapshot, with its ioctls by GPU and their histograms. */
json_t *process_detail_json(const struct store *store, const struct process *process);
