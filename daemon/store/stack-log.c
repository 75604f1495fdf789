/* Keeps reports of stacks in the order of their arrival, and frees the oldest at the limit. */
#include "daemon/store/stack-log.h"

#include <string.h>

static void drop_oldest(struct stack_log *log)
{
	struct stack_log_entry *entry = &log->entries[log->dropped++ % STACK_LOG_REPORTS_MAX];

	log->bytes -= entry->size;
	free(entry->report);
}

void stack_log_done(struct stack_log *log)
{
	while (log->dropped < log->added)
		drop_oldest(log);
}

void stack_log_add(struct stack_log *log, struct hitch *hitch, const struct stack_report *report,
		   size_t size)
{
	struct stack_report *copy = malloc(size);

	hitch->stacks.is_awaited = false;
	if (!copy)
		return;
	while (log->bytes + size > STACK_LOG_BYTES_MAX ||
	       log->added - log->dropped == STACK_LOG_REPORTS_MAX)
		drop_oldest(log);
	log->entries[log->added++ % STACK_LOG_REPORTS_MAX] =
		(struct stack_log_entry){ memcpy(copy, report, size), size };
	log->bytes += size;
	hitch->stacks.number = log->added;
}

bool hitch_awaits_stacks(const struct hitch *hitch, uint64_t now_ns)
{
	return hitch->stacks.is_awaited && now_ns < hitch->frame.end_ns + STACKS_TIMEOUT_NS;
}

const struct stack_report *stack_log_find(const struct stack_log *log, const struct hitch *hitch)
{
	return hitch->stacks.number > log->dropped
		       ? log->entries[(hitch->stacks.number - 1) % STACK_LOG_REPORTS_MAX].report
		       : NULL;
}

enum no_stack hitch_lacks_report(const struct hitch *hitch, uint64_t now_ns)
{
	if (!hitch->stacks.sampler)
		return NO_STACK_OFF;
	return hitch_awaits_stacks(hitch, now_ns) ? NO_STACK_PENDING : NO_STACK_DROPPED;
}
