/* The latest sample as JSON. */
#pragma once

#include <jansson.h>

#include "daemon/store.h"

json_t *snapshot_json(const struct store *store);
