/* Picks a hitch's cause, and the call or stall to blame for it. */
#include "analysis/hitch-cause.h"

#include <assert.h>
#include <string.h>

#include "analysis/awaited.h"
#include "analysis/frame-parts.h"
#include "analysis/frame-stats.h"
#include "analysis/queue-wait.h"
#include "common/util/clock.h"
#include "common/util/text.h"

/* Another thread that has been in one call for this long when a frame begins is just waiting. */
#define STANDING_WAIT_NS NS_PER_S

static bool is_blamed(const struct hitch_ioctl *entry)
{
	return entry->render_thread || entry->is_awaited;
}

static bool ranks_above(const struct hitch_ioctl *a, const struct hitch_ioctl *b)
{
	if (is_blamed(a) != is_blamed(b))
		return is_blamed(a);
	return a->overlap_ns > b->overlap_ns;
}

static bool is_same_ioctl(const struct hitch_ioctl *a, const struct hitch_ioctl *b)
{
	return a->tid == b->tid && a->ioctl.name == b->ioctl.name && a->ioctl.gpu == b->ioctl.gpu &&
	       a->is_awaited == b->is_awaited;
}

void hitch_list_stall(struct hitch *hitch, const struct stall *stall, bool is_awaited)
{
	struct hitch_ioctl *list = hitch->ioctls;
	struct hitch_ioctl entry = {
		.ioctl = stall->ioctl,
		.overlap_ns = stall_between(stall, hitch->frame.start_ns, hitch->frame.end_ns),
		.calls = stall->calls,
		.tid = stall->tid,
		.render_thread = stall->own_tid == hitch->frame.own_tid,
		.is_awaited = is_awaited,
	};
	size_t i = 0;

	if (entry.overlap_ns == 0 || stall->is_fence ||
	    (!is_blamed(&entry) && stall->start_ns + STANDING_WAIT_NS < hitch->frame.start_ns))
		return;
	while (i < hitch->ioctl_count && !is_same_ioctl(&list[i], &entry))
		i++;
	if (i < hitch->ioctl_count) {
		entry.overlap_ns += list[i].overlap_ns;
		entry.calls += list[i].calls;
	} else if (i < HITCH_IOCTLS_MAX) {
		hitch->ioctl_count++;
	} else if (!ranks_above(&entry, &list[--i])) {
		return;
	}
	for (; i > 0 && ranks_above(&entry, &list[i - 1]); i--)
		list[i] = list[i - 1];
	list[i] = entry;
}

/* Finds by how much each part is longer than its median in the usual frames. */
static void find_growth(const uint64_t parts_ns[static CAUSES],
			const struct hitch_evidence *evidence, uint64_t ret_ns[static CAUSES])
{
	uint64_t usual[CAUSES][USUAL_FRAMES_MAX];

	assert(evidence->usual_count <= USUAL_FRAMES_MAX);
	for (size_t i = 0; i < evidence->usual_count; i++) {
		struct frame_parts parts;

		frame_split(&evidence->usual[i], evidence, &parts);
		for (enum cause cause = 0; cause < CAUSES; cause++)
			usual[cause][i] = parts.ns[cause];
	}
	for (enum cause cause = 0; cause < CAUSES; cause++) {
		uint64_t base =
			evidence->usual_count ? median_ns(usual[cause], evidence->usual_count) : 0;

		ret_ns[cause] = SUB_OR_ZERO(parts_ns[cause], base);
	}
}

/* Returns CAUSE_UNKNOWN if no part grew. */
static enum cause part_that_grew_most(const uint64_t growth_ns[static CAUSES])
{
	enum cause found = CAUSE_UNKNOWN;
	uint64_t most_ns = 0;

	for (enum cause cause = 0; cause < CAUSES; cause++) {
		if (growth_ns[cause] > most_ns) {
			most_ns = growth_ns[cause];
			found = cause;
		}
	}
	return found;
}

static void find_causes(struct hitch *hitch, const struct hitch_evidence *evidence)
{
	const struct hitch_rule *rule = evidence->rule ? evidence->rule : &default_hitch_rule;
	uint64_t growth_ns[CAUSES], usual_ns = evidence->median_ns;
	enum cause cause;

	find_growth(hitch->parts_ns, evidence, growth_ns);
	cause = hitch->cause = part_that_grew_most(growth_ns);
	for (;;) {
		growth_ns[cause] = 0;
		cause = part_that_grew_most(growth_ns);
		if (!growth_ns[cause] ||
		    !hitch_stands_out(rule, usual_ns + growth_ns[cause], usual_ns))
			return;
		hitch->other_causes[hitch->other_cause_count++] = cause;
	}
}

/* The function that holds most of a cause's time. For a stall, that must be over half. */
static const struct call_part *function_of(const struct frame_parts *parts, enum cause cause)
{
	const struct call_part *calls = parts->calls, *end = calls + parts->call_count;
	uint64_t most_ns = 0;
	const struct call_part *found = NULL;
	bool is_stall = cause_has(cause, TRAIT_STALL);

	if (is_stall)
		most_ns = (parts->ns[CAUSE_DRIVER_IOCTL] + parts->ns[CAUSE_FENCE_WAIT]) / 2;
	for (const struct call_part *a = calls; a < end; a++) {
		uint64_t ns = 0;

		if (!is_stall && a->cause != cause)
			continue;
		for (const struct call_part *b = a; a->function && b < end; b++)
			if (b->function && strcmp(a->function, b->function) == 0)
				ns += is_stall ? b->stalled_ns : b->cause == cause ? b->own_ns : 0;
		if (ns > most_ns) {
			most_ns = ns;
			found = a;
		}
	}
	return found;
}

/* Names the call, and takes the stack from the longest of its stalls. */
static void blame_stall(struct hitch *hitch, const struct hitch_evidence *evidence, pid_t awaited)
{
	const struct frame *frame = &hitch->frame;
	const struct stall *longest = NULL;
	uint64_t most_ns = 0;

	for (size_t i = 0; i < evidence->stall_count; i++) {
		const struct stall *stall = &evidence->stalls[i];
		uint64_t ns = stall_between(stall, frame->start_ns, frame->end_ns);

		if (ns <= most_ns || stall_cause(stall) != hitch->cause ||
		    (!stall->is_fence && stall->ioctl.name != hitch->ioctls[0].ioctl.name) ||
		    (stall->own_tid != frame->own_tid && !stall_is_awaited(stall, frame, awaited)))
			continue;
		most_ns = ns;
		longest = stall;
	}
	if (!longest)
		return;
	hitch->stall_name = longest->ioctl.name;
	hitch->stack = longest->stack;
	if (longest->own_tid != frame->own_tid) {
		hitch->awaited_tid = longest->tid;
		memcpy(hitch->awaited_name, longest->thread_name, sizeof(hitch->awaited_name));
	}
}

static void add_queue_wait(struct hitch *hitch, const struct queue_wait *wait,
			   struct queue_claim claim)
{
	hitch->queue_wait_ns = claim.ns;
	hitch->queue_blocked_ns = claim.blocked_ns;
	hitch->has_queue_blocked = !wait->lacks_cpu_wait;
	hitch->candidate_count = claim.ns ? wait->candidate_count : 0;
	for (size_t i = 0; i < hitch->candidate_count; i++)
		memcpy(hitch->candidates[i], wait->candidates[i].function, CALL_NAME_SIZE);
}

static void blame_call(struct hitch *hitch, const struct frame_parts *parts,
		       const struct queue_wait *wait)
{
	const struct call_part *call = function_of(parts, hitch->cause);
	bool is_queued = wait && hitch->cause == queued_cause(wait) &&
			 2 * hitch->queue_wait_ns > hitch->parts_ns[hitch->cause];

	if (!is_queued && call) {
		text_copy(hitch->function, sizeof(hitch->function), call->function);
		hitch->is_first_draw = call->is_first_draw && !cause_has(hitch->cause, TRAIT_STALL);
	}
	/* The calls that build a shader are steps of one piece of work. */
	if (is_queued && hitch->cause != CAUSE_DRIVER_THREAD &&
	    (wait->candidate_count == 1 || hitch->cause == CAUSE_SHADER_COMPILE)) {
		memcpy(hitch->function, wait->candidates[0].function, CALL_NAME_SIZE);
		hitch->is_first_draw = wait->candidates[0].is_first_draw;
	}
}

void hitch_explain(struct hitch *hitch, const struct hitch_evidence *evidence)
{
	const struct queue_wait *wait = evidence->queue_wait;
	const struct stall *stalls = evidence->stalls;
	struct frame_parts parts;

	frame_split(&hitch->frame, evidence, &parts);
	if (wait)
		add_queue_wait(hitch, wait, claim_queue_wait(wait, &parts));
	memcpy(hitch->parts_ns, parts.ns, sizeof(parts.ns));
	for (size_t i = 0; i < evidence->stall_count; i++)
		hitch_list_stall(hitch, &stalls[i],
				 stall_is_awaited(&stalls[i], &hitch->frame, parts.awaited));

	find_causes(hitch, evidence);
	blame_call(hitch, &parts, wait);
	if (cause_has(hitch->cause, TRAIT_STALL))
		blame_stall(hitch, evidence, parts.awaited);
}
