/* A process as JSON. */
#pragma once

#include <jansson.h>

#include "daemon/store.h"

/* With `detail`, each of its GPUs has its own ioctls, with histograms. */
json_t *process_json(const struct store *store, const struct process *process, bool detail);

/* The reply for one process. */
json_t *process_detail_json(const struct store *store, const struct process *process);
