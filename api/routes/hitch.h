/* Hitches and stalls as JSON. */
#pragma once

#include <jansson.h>

#include "common/model/access.h"
#include "common/model/events.h"
#include "common/util/wall-clock.h"
#include "daemon/store/stack-log.h"

json_t *hitch_json(const struct hitch *hitch, const struct viewer *viewer,
		   const struct wall_clock *clock);
json_t *stall_json(const struct stall *stall, const struct wall_clock *clock);

/* Adds the keys about its stacks to a hitch's JSON. */
void hitch_add_stacks(json_t *object, const struct hitch *hitch, const struct viewer *viewer,
		      const struct stack_log *log);
