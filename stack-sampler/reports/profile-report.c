/* Reports each sample of each thread with the time that it stands for. The client adds them up. */
#include "stack-sampler/reports/profile-report.h"

static enum thread_state state_of(const struct timed_stack *item)
{
	return item->seen->state == THREAD_BLOCKED && item->sample->is_on_disk ? THREAD_DISK_IO
									       : item->seen->state;
}

/* Time with no stack goes as a report with none, so that the client can say how much is missing. */
static bool send_thread(struct report_writer *writer, struct address_space *space,
			const struct sampled_thread *thread, uint64_t end_ns, int socket)
{
	_cleanup_(timeline_done) struct timeline timeline = { 0 };
	enum no_stack refusal = thread->set->refusal;
	uint64_t unknown_ns = 0;

	timeline_build(&timeline, space, thread, 0, end_ns);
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
