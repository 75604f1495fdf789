/* The stack sampler's reports on the latest hitches, within a budget of memory. */
#pragma once

#include "common/model/events.h"
#include "common/protocol/stacks.h"

#define STACK_LOG_REPORTS_MAX 4096
#define STACK_LOG_BYTES_MAX (16 << 20)

/* Starts zeroed. */
struct stack_log {
	struct stack_log_entry {
		struct stack_report *report;
		size_t size;
	} entries[STACK_LOG_REPORTS_MAX];
	uint64_t added, dropped;
	size_t bytes;
};

void stack_log_done(struct stack_log *log);

/* Gives the hitch a copy of an accepted report. The oldest reports make room for it. */
void stack_log_add(struct stack_log *log, struct hitch *hitch, const struct stack_report *report,
		   size_t size);

/* Returns NULL if the hitch has no report. hitch_lacks_report() then says why. */
const struct stack_report *stack_log_find(const struct stack_log *log, const struct hitch *hitch);
enum no_stack hitch_lacks_report(const struct hitch *hitch, uint64_t now_ns);

bool hitch_awaits_stacks(const struct hitch *hitch, uint64_t now_ns);
