/* Reports each sample of each thread with the time that it stands for. The client adds them up. */
#include "stack-sampler/reports/profile-report.h"

static enum thread_state state_of(const struct timed_stack *item)
{
	return item->seen->state == THREAD_BLOCKED && item->sample->is_on_disk ? THREAD_DISK_IO
									       : item->seen->state;
}

/*
 * On a busy machine the sampler gets a CPU when another thread leaves it, and so finds that thread
 * idle too often. The scheduler's count of its time is exact, so the samples are scaled to that.
 */
static void scale_to_schedule(struct timeline *timeline, const struct sampled_thread *thread,
			      uint64_t end_ns)
{
	const struct thread_schedule *first = &thread->first_schedule, *last = &thread->schedule;
	uint64_t ran_ns =
		SUB_OR_ZERO(last->cpu_ns + last->cpu_wait_ns, first->cpu_ns + first->cpu_wait_ns);
	uint64_t first_ns = 0, span_ns = 0;
	double factor;

	FOR_EACH_TIMED(item, timeline) {
		first_ns = first_ns || item->seen->is_idle ? first_ns : item->seen->time_ns;
		span_ns += item->time_ns;
	}
	if (timeline->total_ns == 0 || ran_ns == 0 || first_ns >= end_ns)
		return;
	factor = MIN((double)ran_ns / (double)(end_ns - first_ns), 1) * (double)span_ns /
		 (double)timeline->total_ns;
	FOR_EACH_TIMED(item, timeline)
		item->time_ns = (uint64_t)((double)item->time_ns * factor);
}

/* Time with no stack goes as a report with none, so that the client can say how much is missing. */
static bool send_thread(struct report_writer *writer, struct address_space *space,
			const struct sampled_thread *thread, uint64_t end_ns, int socket)
{
	_cleanup_(timeline_done) struct timeline timeline = { 0 };
	enum no_stack refusal = thread->set->refusal;
	uint64_t unknown_ns = 0;

	timeline_build(&timeline, space, thread, 0, end_ns);
	if (thread != thread->set->threads[0])
		scale_to_schedule(&timeline, thread, end_ns);
	FOR_EACH_TIMED(item, &timeline) {
		if (item->seen->is_idle)
			continue;
		if (!item->stack || item->stack->count == 0) {
			unknown_ns += item->time_ns;
			continue;
		}
		report_begin(writer, HAS_STACK, item->time_ns);
		report_add_stack(writer,
				 &(struct stack_group){ 0, item->time_ns, item, item->stack->frames,
							item->stack->count },
				 state_of(item), NULL);
		if (!report_send(writer, socket))
			return false;
	}
	if (unknown_ns == 0 && (timeline.count > 0 || refusal == HAS_STACK))
		return true;
	report_begin(writer, refusal == HAS_STACK ? NO_STACK_DROPPED : refusal, unknown_ns);
	return report_send(writer, socket);
}

void report_profile(struct report_writer *writer, struct sample_set *set, uint64_t end_ns,
		    int socket)
{
	struct address_space *space = address_space_of(set->process, set->map);

	for (size_t i = 0; space && i < set->thread_count; i++)
		if (!send_thread(writer, space, set->threads[i], end_ns, socket))
			return;
}
