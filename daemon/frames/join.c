/* Collects the evidence for a hitch from the store's rings, and has it explained. */
#include "daemon/frames/join.h"

#include "analysis/frame-stats.h"
#include "analysis/hitch-cause.h"
#include "daemon/frames/join-jobs.h"

/*
 * The rings are in order of arrival, which is only roughly the order of time, so a search
 * backwards goes this much further than it seems to need.
 */
#define DISORDER_NS NS_PER_S
#define SEARCH_FRAMES_MAX ((uint64_t)USUAL_FRAMES_MAX * SHIM_WINDOWS_MAX)
#define SEARCH_HITCHES_MAX 256
#define OTHER_SWAP_MIN_NS NS_PER_MS

/* Newest first. */
static size_t find_usual_frames(const struct ring *frames, const struct frame *hitch,
				struct frame usual[static USUAL_FRAMES_MAX])
{
	uint64_t stop = MAX(frames->begin, SUB_OR_ZERO(frames->end, SEARCH_FRAMES_MAX));
	size_t count = 0;

	for (uint64_t at = frames->end; at > stop && count < USUAL_FRAMES_MAX; at--) {
		const struct frame *frame = ring_at(frames, at - 1);

		if (frame->window == hitch->window && frame->number < hitch->number &&
		    frame->start_ns)
			usual[count++] = *frame;
	}
	return count;
}

/* Returns a new array, or NULL and a count of 0. */
static struct stall *find_stalls(const struct ring *stalls, struct process_id id, uint64_t from_ns,
				 uint64_t to_ns, size_t *ret_count)
{
	uint64_t first = stalls->end;
	struct stall *found;

	while (first > stalls->begin &&
	       ((const struct stall *)ring_at(stalls, first - 1))->end_ns + DISORDER_NS > from_ns)
		first--;
	*ret_count = 0;
	found = first < stalls->end ? reallocarray(NULL, stalls->end - first, sizeof(*found))
				    : NULL;
	for (uint64_t at = first; found && at < stalls->end; at++) {
		const struct stall *stall = ring_at(stalls, at);

		if (process_id_equal(stall->process.id, id) && stall->end_ns > from_ns &&
		    stall->start_ns < to_ns)
			found[(*ret_count)++] = *stall;
	}
	return found;
}

/* The thread's timed calls, and its swaps of other windows. Newest first. */
static size_t find_spans(const struct process *process, const struct frame *hitch, uint64_t from_ns,
			 struct call_span found[static PROCESS_SPANS_MAX])
{
	const struct ring *spans = &process->rings.spans, *frames = &process->rings.frames;
	uint64_t stop = MAX(frames->begin, SUB_OR_ZERO(frames->end, SEARCH_FRAMES_MAX));
	size_t count = 0;

	for (uint64_t at = spans->end; at > spans->begin; at--) {
		const struct call_span *span = ring_at(spans, at - 1);

		if (span->own_tid == hitch->own_tid && span->end_ns > from_ns)
			found[count++] = *span;
	}
	for (uint64_t at = frames->end; at > stop && count < PROCESS_SPANS_MAX; at--) {
		const struct frame *frame = ring_at(frames, at - 1);

		if (frame->own_tid == hitch->own_tid && frame->window != hitch->window &&
		    frame->end_ns > from_ns && frame->end_ns - frame->swap_ns >= OTHER_SWAP_MIN_NS)
			found[count++] = swap_span(frame);
	}
	return count;
}

/* A thread that swaps several windows can have several in one frame. This takes the longest. */
static const struct queue_wait *find_queue_wait(const struct ring *waits, const struct frame *hitch)
{
	const struct queue_wait *found = NULL;

	for (uint64_t at = waits->begin; at < waits->end; at++) {
		const struct queue_wait *wait = ring_at(waits, at);

		if (wait->own_tid == hitch->own_tid && wait->end_ns > hitch->start_ns &&
		    wait->end_ns <= hitch->end_ns &&
		    (!found || wait->end_ns - wait->start_ns > found->end_ns - found->start_ns))
			found = wait;
	}
	return found;
}

static void set_counts(struct hitch *hitch, const struct process *process,
		       const struct hitch_evidence *evidence)
{
	const struct frame_work *own = frame_work(process, &hitch->frame);

	for (enum frame_counter counter = 0; own && counter < FRAME_COUNTERS; counter++) {
		uint64_t usual[USUAL_FRAMES_MAX];
		size_t count = 0;

		for (size_t i = 0; i < evidence->usual_count; i++) {
			const struct frame_work *work = frame_work(process, &evidence->usual[i]);

			if (work)
				usual[count++] = frame_counts_get(&work->gl, counter);
		}
		frame_counts_set(&hitch->counts, counter, frame_counts_get(&own->gl, counter));
		frame_counts_set(&hitch->usual_counts, counter,
				 count ? median_ns(usual, count) : 0);
	}
}

void join_hitch(const struct store *store, const struct process *process,
		const struct hitch_rule *rule, struct hitch *hitch)
{
	static struct call_span spans[PROCESS_SPANS_MAX];
	const struct frame *frame = &hitch->frame;
	struct frame usual[USUAL_FRAMES_MAX];
	struct hitch_evidence evidence = {
		.usual = usual,
		.usual_count = find_usual_frames(&process->rings.frames, frame, usual),
		.median_ns = hitch->median_ns,
		.rule = rule,
		.spans = spans,
		.queue_wait = find_queue_wait(&process->rings.queue_waits, frame),
	};
	uint64_t from_ns =
		evidence.usual_count ? usual[evidence.usual_count - 1].start_ns : frame->start_ns;
	_cleanup_free_ struct stall *stalls = find_stalls(&store->stalls, process->info.id, from_ns,
							  frame->end_ns, &evidence.stall_count);

	evidence.stalls = stalls;
	evidence.span_count = find_spans(process, frame, from_ns, spans);
	hitch_explain(hitch, &evidence);
	set_counts(hitch, process, &evidence);
	join_hitch_jobs(&store->jobs, process, hitch, &evidence, from_ns);
}

/* Another thread's ioctl can outlast the frame, and is only reported when it returns. */
void join_stall(struct store *store, const struct stall *stall)
{
	const struct ring *hitches = &store->hitches;
	uint64_t stop = MAX(hitches->begin, SUB_OR_ZERO(hitches->end, SEARCH_HITCHES_MAX));
	struct stall kept = *stall;

	join_stall_jobs(store, &kept);
	store->losses[LOSS_EVICTED_STALLS] += !ring_push(&store->stalls, &kept, true);
	for (uint64_t at = hitches->end; at > stop; at--) {
		struct hitch *hitch = ring_at(hitches, at - 1);

		if (!process_id_equal(hitch->process.id, stall->process.id))
			continue;
		if (hitch->frame.end_ns + DISORDER_NS < stall->start_ns)
			break;
		hitch_list_stall(hitch, stall, false);
	}
}

void join_follow_drawing(struct ioctl_probe *probe, struct process *process)
{
	if (probe && process->drawing.tids_changed)
		ioctl_probe_set_drawing(probe, process->info.id.pid, process->drawing.tids);
	process->drawing.tids_changed = false;
}
