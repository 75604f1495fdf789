/* Checks a report of the stack sampler, and turns it into JSON. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "common/protocol/stacks.h"

/* Whether `size` bytes are one whole report. If so, its text is made valid UTF-8. */
bool stack_report_accept(struct stack_report *report, size_t size);

/* Adds a hitch's keys about stacks. `report` may be NULL, and `reason` then says why. */
void stack_report_add_keys(json_t *object, const struct stack_report *report, enum no_stack reason);

/* One stack of an accepted report, with the keys that each of a hitch's has. */
json_t *reported_stack_json(const struct stack_report *report, const struct reported_stack *stack);

const char *stack_report_text(const struct stack_report *report, report_text text);
const char *no_stack_message(enum no_stack reason);
