/* Hitches and stalls as JSON. */
#pragma once

#include <jansson.h>

#include "common/events.h"

json_t *hitch_json(const struct hitch *hitch);
json_t *stall_json(const struct stall *stall);
