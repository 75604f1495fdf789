/* Turns a shim's records, or the uprobes' swaps, into a process's frames and hitches. */
#include "daemon/frames/frame-log.h"

#include <string.h>

#include "common/util/text.h"
#include "daemon/frames/call-records.h"
#include "daemon/frames/frame-jobs.h"
#include "daemon/frames/hitch-context.h"
#include "daemon/frames/join.h"
#include "daemon/frames/region-log.h"
#include "daemon/store/totals.h"
#include "daemon/store/windows.h"

/* Keeps sums exact in JSON. At a million frames a second it lasts twelve days. */
#define FRAME_NUMBER_MAX (UINT64_C(1) << 40)
/* How far back the frame of a GPU result is looked for. */
#define GPU_SEARCH_FRAMES 256
/* A process may have this many hitches kept at once, and then one in each gap. */
#define HITCH_BURST 512
#define HITCH_GAP_NS (500 * NS_PER_MS)

static struct windows *windows_of(struct process *process)
{
	if (!process->drawing.windows)
		process->drawing.windows = calloc(1, sizeof(*process->drawing.windows));
	return process->drawing.windows;
}

static struct window *find_window(struct windows *windows, struct shim_key name)
{
	for (size_t i = 0; windows && i < windows->count; i++)
		if (shim_key_equal(windows->entries[i].name, name))
			return &windows->entries[i];
	return NULL;
}

/* Returns a new entry, which may move the others, or an evicted one: see WINDOW_IDLE_NS. */
static struct window *make_room_for_window(struct process *process, uint64_t now_ns)
{
	struct windows *windows = process->drawing.windows;
	struct window *oldest = windows->entries, *newest = windows->entries;

	if (windows->count < SHIM_WINDOWS_MAX) {
		windows = realloc(windows,
				  sizeof(*windows) + (windows->count + 1) * sizeof(struct window));
		if (!windows)
			return NULL;
		process->drawing.windows = windows;
		return &windows->entries[windows->count++];
	}
	for (struct window *w = windows->entries; w < windows->entries + windows->count; w++) {
		if (w->end_ns < oldest->end_ns)
			oldest = w;
		if (w->id > newest->id)
			newest = w;
	}
	return oldest->end_ns + WINDOW_IDLE_NS <= now_ns ? oldest : newest;
}

/* Returns NULL if memory runs out. */
static struct window *window_for(struct process *process, struct shim_key name, uint64_t now_ns)
{
	struct window *window = find_window(process->drawing.windows, name);

	if (window || !windows_of(process))
		return window;
	window = make_room_for_window(process, now_ns);
	if (window)
		*window = (struct window){ name, .id = ++process->drawing.windows->last_id };
	return window;
}

/* A rate limit, so that one program cannot push all others' hitches out of the store. */
static bool may_keep(uint64_t *due_ns, uint64_t now_ns)
{
	if (*due_ns >= now_ns + HITCH_BURST * HITCH_GAP_NS)
		return false;
	*due_ns = MAX(*due_ns, now_ns) + HITCH_GAP_NS;
	return true;
}

static void add_hitch(struct store *store, struct process *process, struct window *window,
		      const struct hitch_rule *rule, const struct frame *frame, uint64_t median_ns)
{
	struct hitch hitch = { .process = process->info, .frame = *frame, .median_ns = median_ns };
	struct windows *windows = process->drawing.windows;

	join_hitch(store, process, rule, &hitch);
	hitch.is_folded = hitch_is_folded(&window->flood, frame, hitch.cause);
	totals_add_hitch(&store->totals, process, &hitch);
	++*(hitch.is_folded ? &windows->folded_hitches : &windows->hitches);
	if (!may_keep(hitch.is_folded ? &windows->folded_due_ns : &windows->hitches_due_ns,
		      frame->end_ns)) {
		store->losses[LOSS_REFUSED_HITCHES]++;
		return;
	}
	hitch_context_add(store, process, &hitch);
	region_log_explain(process, &hitch);
	store->losses[LOSS_EVICTED_HITCHES] += !ring_push(&store->hitches, &hitch, true);
}

static void note_drawing_thread(struct process *process, pid_t own_tid)
{
	pid_t *tids = process->drawing.tids;

	for (size_t i = 0; i < DRAWING_THREADS_MAX; i++)
		if (tids[i] == own_tid)
			return;
	memmove(tids + 1, tids, (DRAWING_THREADS_MAX - 1) * sizeof(*tids));
	tids[0] = own_tid;
	process->drawing.tids_changed = true;
}

static void append(struct store *store, struct process *process, const struct hitch_rule *rule,
		   struct window *window, struct frame *frame, const struct frame_work *work)
{
	struct windows *windows = process->drawing.windows;
	uint64_t median;

	windows->swaps += frame->number - window->number;
	window->number = frame->number;
	window->end_ns = frame->end_ns;
	window->call = frame->call;
	/* An experiment has a pace of its own, and so has each frame of a capture. */
	if (window->marks != frame->marks || frame->marks & BIT(MARK_CAPTURE))
		window->detector.seen = 0;
	window->marks = frame->marks;
	frame->window = window->id;
	frame_count_vblanks(&store->jobs, process, frame);
	store_add_frame(store, process, frame, work);
	note_drawing_thread(process, frame->own_tid);
	if (!frame->start_ns)
		return;
	frame_histogram_add(&windows->lifetime, frame_time_ns(frame));
	totals_add_frame(&store->totals, process, frame);
	if (hitch_detect(&window->detector, rule, frame_time_ns(frame), &median))
		add_hitch(store, process, window, rule, frame, median);
}

void frame_log_meet_shim(struct store *store, struct process *process)
{
	const struct ring *hitches = &store->hitches;

	if (!process->shim.has_connected && process->drawing.windows) {
		free(take_ptr(process->drawing.windows));
		store_drop_frames(store, process);
		for (uint64_t at = hitches->begin; at < hitches->end; at++) {
			struct hitch *hitch = ring_at(hitches, at);

			hitch->is_withdrawn |=
				process_id_equal(hitch->process.id, process->info.id);
		}
	}
	process->shim.has_connected = true;
	region_log_meet_shim(process);
}

static bool is_valid(const struct shim_frame *record, uint64_t now_ns)
{
	return record->number >= 1 && record->number <= FRAME_NUMBER_MAX &&
	       (record->number == 1) == (record->start_ns == 0) &&
	       record->start_ns <= record->swap_ns && record->swap_ns <= record->end_ns &&
	       record->end_ns > 0 && record->end_ns <= now_ns && record->tid <= INT32_MAX &&
	       record->call < SWAP_CALLS;
}

static void add_gpu_result(struct process *process, uint64_t instance,
			   const struct shim_gpu_result *record)
{
	const struct window *window = find_window(process->drawing.windows,
						  (struct shim_key){ instance, record->window });
	const struct ring *frames = &process->rings.frames;
	uint64_t stop = MAX(frames->begin, SUB_OR_ZERO(frames->end, GPU_SEARCH_FRAMES));

	for (uint64_t at = frames->end; window && at > stop; at--) {
		const struct frame *frame = ring_at(frames, at - 1);

		if (frame->window != window->id || frame->number > record->frame)
			continue;
		if (frame->number == record->frame && frame_work(process, frame)) {
			frame_work(process, frame)->gpu = record->counts;
			process->drawing.measured_frame = at - 1;
		}
		return;
	}
}

void frame_log_add(struct store *store, struct process *process, const struct hitch_rule *rule,
		   uint64_t instance, const struct shim_frame *record, uint64_t now_ns)
{
	struct shim_key name = { instance, record->window };
	struct window *window;
	struct frame frame = {
		.number = record->number,
		.start_ns = record->start_ns,
		.swap_ns = IS_SWAP(record->call) ? record->swap_ns : record->end_ns,
		.end_ns = record->end_ns,
		.own_tid = (pid_t)record->tid,
		.call = record->call,
		.usage = record->usage,
		.all_calls_timed = record->flags & FRAME_ALL_CALLS_TIMED,
		.marks = record->extras.marks & ALL_MARKS,
		.builds = record->builds,
	};
	struct frame_work work = { record->counts, .extras = record->extras,
				   .flags = record->flags };

	if (!is_valid(record, now_ns)) {
		store->losses[LOSS_INVALID_FRAMES]++;
		return;
	}
	window = window_for(process, name, record->end_ns);
	/* A shim that connects again sends its whole backlog again. */
	if (!window || record->number <= window->number)
		return;
	if (record->start_ns < window->end_ns) {
		store->losses[LOSS_INVALID_FRAMES]++;
		return;
	}
	/* The window may have been evicted. Its earlier frames were then counted, not lost. */
	if (!window->number && window->id > SHIM_WINDOWS_MAX)
		window->number = record->number - 1;
	window->renderer = record->renderer;
	store->losses[LOSS_FRAMES] += record->number - window->number - 1;
	append(store, process, rule, window, &frame,
	       frame_counts_get(&work.gl, COUNT_CALLS) || frame.call == SWAP_NONE_GL ? &work
										     : NULL);
}

/* A shim that connects again resends its backlog. If a span's frame is known, so is the span. */
static bool is_new_span(struct process *process, uint64_t instance, const struct named_span *span)
{
	const struct window *window =
		find_window(process->drawing.windows, (struct shim_key){ instance, span->window });

	return !window || span->frame > window->number;
}

#define IS_KIND(record, wanted, member) \
	((record)->header.kind == (wanted) && (record)->header.size == sizeof((record)->member))

void frame_log_add_record(struct store *store, struct process *process,
			  const struct hitch_rule *rule, uint64_t instance,
			  const union shim_record *record, uint64_t now_ns)
{
	if (IS_KIND(record, RECORD_FRAME, frame)) {
		frame_log_add(store, process, rule, instance, &record->frame, now_ns);
	} else if (IS_KIND(record, RECORD_GPU, gpu)) {
		add_gpu_result(process, instance, &record->gpu);
	} else if (IS_KIND(record, RECORD_REGION, region)) {
		region_log_add(store, process, &record->region, now_ns);
	} else if (IS_KIND(record, RECORD_CALLS, calls) &&
		   calls_are_valid(&record->calls, now_ns)) {
		if (is_new_span(process, instance, &record->calls.span))
			calls_add(process, &record->calls);
	} else if (IS_KIND(record, RECORD_QUEUED, queued) &&
		   queued_work_is_valid(&record->queued, now_ns)) {
		if (is_new_span(process, instance, &record->queued.span))
			queued_work_add(process, &record->queued);
	} else {
		store->losses[LOSS_INVALID_FRAMES]++;
	}
}

void frame_log_add_renderer(struct process *process, uint64_t instance, uint32_t number,
			    const struct shim_renderer *about)
{
	struct windows *windows = windows_of(process);
	struct shim_key name = { instance, number };
	struct named_renderer *entry;

	if (!windows)
		return;
	for (size_t i = 0; i < SHIM_RENDERERS_MAX; i++)
		if (shim_key_equal(windows->renderers[i].name, name))
			return;
	entry = &windows->renderers[windows->next_renderer++ % SHIM_RENDERERS_MAX];
	*entry = (struct named_renderer){ name, *about };
	text_copy(entry->about.vendor, sizeof(about->vendor), about->vendor);
	text_copy(entry->about.renderer, sizeof(about->renderer), about->renderer);
	text_copy(entry->about.version, sizeof(about->version), about->version);
}

void frame_log_add_probed(struct store *store, struct process *process,
			  const struct hitch_rule *rule, const struct probed_swap *swap)
{
	const struct probed_swap *last;
	struct window *window;
	struct frame frame;

	if (process->shim.has_connected || !swap->surface)
		return;
	window = window_for(process, (struct shim_key){ swap->surface, 0 }, swap->at.time_ns);
	if (!window)
		return;
	last = &window->last_probed;
	frame = (struct frame){
		.number = window->number + 1,
		.swap_ns = MAX(swap->at.time_ns, window->end_ns),
		.end_ns = MAX(swap->at.time_ns, window->end_ns),
		.own_tid = swap->own_tid,
		.call = swap->call,
		.is_probed = true,
	};
	/* A swap that was lost in between would make this frame look like a hitch. */
	if (window->number > 0 && swap->lost_before == last->lost_before)
		frame.start_ns = window->end_ns;
	if (frame.start_ns && swap->own_tid == last->own_tid)
		frame.usage = usage_between(&last->at, &swap->at);
	window->last_probed = *swap;
	append(store, process, rule, window, &frame, NULL);
}
