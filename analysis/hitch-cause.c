#include "analysis/hitch-cause.h"

#include <assert.h>
#include <string.h>

#include "analysis/frame-stats.h"
#include "common/clock.h"
#include "common/macros.h"

/* How much of an amount, taken as spread evenly over a stall, falls between two times. */
static uint64_t share(const struct stall *stall, uint64_t amount, uint64_t from_ns, uint64_t to_ns)
{
	uint64_t start = MAX(stall->start_ns, from_ns), end = MIN(stall->end_ns, to_ns);
	uint64_t length = stall->end_ns - stall->start_ns;

	if (end <= start)
		return 0;
	if (end - start == length)
		return amount;
	return (uint64_t)((double)amount * (double)(end - start) / (double)length);
}

/* Moves time from the unknown part to a cause. */
static void assign(uint64_t parts_ns[static CAUSES], enum cause cause, uint64_t ns)
{
	ns = MIN(ns, parts_ns[CAUSE_UNKNOWN]);
	parts_ns[cause] += ns;
	parts_ns[CAUSE_UNKNOWN] -= ns;
}

/*
 * The thread's counters also cover its ioctls, its compiling and a little time before the frame.
 * Each state is reduced by all of that which could have been in it, so what remains certainly
 * belongs here.
 */
static void assign_thread_states(const struct frame *frame, uint64_t ioctl_ns,
				 uint64_t ioctl_cpu_ns, uint64_t parts_ns[static CAUSES])
{
	const struct thread_usage *usage = &frame->usage;
	uint64_t span = usage->span_us * NS_PER_US;
	uint64_t cpu = usage->cpu_us * NS_PER_US;
	uint64_t wait = usage->cpu_wait_us * NS_PER_US;
	uint64_t either = SUB_OR_ZERO(span, frame->swap_ns - frame->start_ns) +
			  parts_ns[CAUSE_SHADER_COMPILE];
	uint64_t off_cpu_elsewhere = either + SUB_OR_ZERO(ioctl_ns, ioctl_cpu_ns);

	if (span == 0)
		return;
	assign(parts_ns, CAUSE_CPU, SUB_OR_ZERO(cpu, either + ioctl_cpu_ns));
	if (usage->cpu_wait_us == THREAD_WAIT_UNKNOWN)
		return;
	assign(parts_ns, CAUSE_CPU_WAIT, SUB_OR_ZERO(wait, off_cpu_elsewhere));
	assign(parts_ns, usage->disk_reads ? CAUSE_DISK_IO : CAUSE_SLEEP,
	       SUB_OR_ZERO(span, cpu + wait + off_cpu_elsewhere));
}

void frame_split(const struct frame *frame, const struct stall *stalls, size_t stall_count,
		 uint64_t parts_ns[static CAUSES])
{
	uint64_t before_swap = 0, before_swap_cpu = 0, in_swap = 0;

	memset(parts_ns, 0, CAUSES * sizeof(*parts_ns));
	parts_ns[CAUSE_UNKNOWN] = frame_time_ns(frame);
	for (const struct stall *s = stalls; s < stalls + stall_count; s++) {
		/* Nothing shows that the frame waited for another thread's call. */
		if (s->own_tid != frame->own_tid)
			continue;
		before_swap += share(s, s->busy_ns, frame->start_ns, frame->swap_ns);
		before_swap_cpu += share(s, s->cpu_ns, frame->start_ns, frame->swap_ns);
		in_swap += share(s, s->busy_ns, frame->swap_ns, frame->end_ns);
	}
	assign(parts_ns, CAUSE_DRM_IOCTL, before_swap + in_swap);
	assign(parts_ns, CAUSE_SHADER_COMPILE,
	       SUB_OR_ZERO(frame->builds.own_time_us * NS_PER_US, before_swap));
	assign(parts_ns, CAUSE_PRESENT, SUB_OR_ZERO(frame->end_ns - frame->swap_ns, in_swap));
	assign_thread_states(frame, before_swap, before_swap_cpu, parts_ns);
}

static bool ranks_above(const struct hitch_ioctl *a, const struct hitch_ioctl *b)
{
	if (a->render_thread != b->render_thread)
		return a->render_thread;
	return a->overlap_ns > b->overlap_ns;
}

static bool is_same_ioctl(const struct hitch_ioctl *a, const struct hitch_ioctl *b)
{
	return a->tid == b->tid && a->ioctl.name == b->ioctl.name && a->ioctl.gpu == b->ioctl.gpu;
}

void hitch_list_stall(struct hitch *hitch, const struct stall *stall)
{
	const struct frame *frame = &hitch->frame;
	struct hitch_ioctl *list = hitch->ioctls;
	struct hitch_ioctl entry = {
		.ioctl = stall->ioctl,
		.overlap_ns = share(stall, stall->busy_ns, frame->start_ns, frame->end_ns),
		.in_swap_ns = share(stall, stall->busy_ns, frame->swap_ns, frame->end_ns),
		.calls = stall->calls,
		.tid = stall->tid,
		.render_thread = stall->own_tid == frame->own_tid,
	};
	size_t i = 0;

	if (entry.overlap_ns == 0)
		return;
	while (i < hitch->ioctl_count && !is_same_ioctl(&list[i], &entry))
		i++;
	if (i < hitch->ioctl_count) {
		entry.overlap_ns += list[i].overlap_ns;
		entry.in_swap_ns += list[i].in_swap_ns;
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

static enum cause part_that_grew_most(const uint64_t parts_ns[static CAUSES],
				      const struct hitch_evidence *evidence)
{
	uint64_t usual[CAUSES][USUAL_FRAMES_MAX], most = 0;
	enum cause found = CAUSE_UNKNOWN;

	assert(evidence->usual_count <= USUAL_FRAMES_MAX);
	for (size_t i = 0; i < evidence->usual_count; i++) {
		uint64_t parts[CAUSES];

		frame_split(&evidence->usual[i], evidence->stalls, evidence->stall_count, parts);
		for (enum cause cause = 0; cause < CAUSES; cause++)
			usual[cause][i] = parts[cause];
	}
	for (enum cause cause = 0; cause < CAUSES; cause++) {
		uint64_t base =
			evidence->usual_count ? median_ns(usual[cause], evidence->usual_count) : 0;

		if (parts_ns[cause] > base + most) {
			most = parts_ns[cause] - base;
			found = cause;
		}
	}
	return found;
}

void hitch_explain(struct hitch *hitch, const struct hitch_evidence *evidence)
{
	const char *swap = swap_call_name(hitch->frame.call);
	const struct hitch_ioctl *longest = &hitch->ioctls[0];

	frame_split(&hitch->frame, evidence->stalls, evidence->stall_count, hitch->parts_ns);
	for (size_t i = 0; i < evidence->stall_count; i++)
		hitch_list_stall(hitch, &evidence->stalls[i]);

	hitch->cause = part_that_grew_most(hitch->parts_ns, evidence);
	if (hitch->cause == CAUSE_DRM_IOCTL) {
		hitch->detail = longest->ioctl.name;
		hitch->gl_function = longest->in_swap_ns > longest->overlap_ns / 2 ? swap : NULL;
	} else if (hitch->cause == CAUSE_PRESENT) {
		hitch->detail = hitch->gl_function = swap;
	}
}
