/* Hitches and stalls as JSON. */
#pragma once

#include <jansson.h>

#include "common/access.h"
#include "common/events.h"

json_t *hitch_json(const struct hitch *hitch, const struct viewer *viewer);
json_t *stall_json(const struct stall *stall);
