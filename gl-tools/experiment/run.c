/* Times, describes or changes each item of a measurement run. */
#include "gl-tools/experiment/run.h"

#include <inttypes.h>

#include "gl-tools/capture/item.h"
#include "gl-tools/capture/resources.h"
#include "gl-tools/capture/shading.h"
#include "gl-tools/experiment/item-timer.h"
#include "gl-tools/experiment/selection.h"
#include "gl-tools/experiment/watch.h"
#include "gl-tools/overrides/apply.h"

struct run_shared shared;
struct run_status run_status;

/* This lock is never held while the program's own call runs. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct {
	enum frame_run_kind kind;
	struct item_timing timing;
	struct selection_runs runs;
	uint32_t count, selected, pictured; /* `pictured` is an index among the selected */
	uint32_t lost;                      /* items over the limit, or with no reachable context */
	uint64_t start_ns;
	bool has_renderer, has_watched;
	const struct gl_context
		*last_context; /* of the last item with a target, in a pictured run */
	GLuint last_framebuffer;
} run;

/* The item that this thread is in the middle of. */
static _Thread_local struct {
	struct gl_context *context;
	uint32_t serial, index, flags;
	bool is_described, is_pictured, is_overridden;
	struct item_capture item;
} current;

static _Thread_local bool has_begun_run;

void run_begin(const struct tool_request *request)
{
	LOCKED_IN_SCOPE(&lock);

	run.kind = request->run_kind;
	run.timing = (struct item_timing){ run.timing.serial + 1, request->flags, shared.items };
	run.count = run.selected = run.lost = 0;
	run.runs = (struct selection_runs){ 0 };
	run.pictured = request->count;
	run.has_renderer = run.has_watched = false;
	run.last_context = NULL;
	run.start_ns = monotonic_ns();
	shared.capture->limit_ns = request->duration_ns;
	shared.change.reason = SUPPORTED;
	overrides_clear_unsupported();
	frame_mark(shared.setup ? MARK_EXPERIMENT : MARK_CAPTURE);
	has_begun_run = true;
	run_status.is_active = true;
}

void run_restart_clock(void)
{
	if (!has_begun_run)
		return;

	LOCKED_IN_SCOPE(&lock);

	has_begun_run = false;
	if (!run.count)
		run.start_ns = monotonic_ns();
}

static void write_unsupported(struct json_writer *json)
{
	uint8_t reasons[MARKS];

	overrides_list_unsupported(shared.setup ? shared.setup->change.overrides : 0, reasons);
	json_raw(json, ",\"unsupported\":[%d", shared.change.reason);
	for (enum override override = 0; override < MARKS; override++)
		if (reasons[override])
			json_raw(json, ",%d", reasons[override]);
	json_raw(json, "]");
}

void run_end(const struct shim_frame *frame)
{
	LOCKED_IN_SCOPE(&lock);
	struct json_writer *json;

	if (!atomic_exchange(&run_status.is_active, false) || !frame)
		return;
	stream_send(&shared.capture->stream, (struct piece_head){ .kind = MESSAGE_TIMES },
		    shared.items, run.count * sizeof(*shared.items));
	json = capture_record(shared.capture, "run");
	json_raw(json,
		 ",\"kind\":%d,\"frame\":%" PRIu64 ",\"time_ns\":%" PRIu64
		 ",\"lost_items\":%u,\"own_errors\":%u,\"overrides\":%u",
		 run.kind, frame->number, SUB_OR_ZERO(frame->end_ns, run.start_ns), run.lost,
		 shared.capture->own_errors, frame->extras.marks & ALL_OVERRIDES);
	write_unsupported(json);
	if (*shared.change.failure)
		json_text(json, "failure", shared.change.failure);
	stream_send_record(&shared.capture->stream, json);
}

static bool is_item(enum work_kind work)
{
	return work >= WORK_DRAW && work <= WORK_DISPATCH;
}

static bool is_timed(uint32_t flags)
{
	return run.kind == FRAME_RUN_SELECTION
		       ? flags & ITEM_IS_SELECTED
		       : run.kind != FRAME_RUN_PLAIN && run.kind < FRAME_RUN_PICTURES;
}

static bool is_pictured_run(void)
{
	return run.kind == FRAME_RUN_CONTENT || run.kind == FRAME_RUN_PICTURES;
}

/* An experiment's first run only validates the change. Pictures get fresh copies of textures. */
static void prepare_change(struct gl_context *context, struct call *call)
{
	if (run.kind >= FRAME_RUN_SOURCES && current.flags & ITEM_IS_DRAW && !run.has_watched) {
		run.has_watched = true;
		overrides_revert();
		if (run.kind == FRAME_RUN_SOURCES)
			watch_describe(shared.capture, context, call);
		else
			watch_draw(shared.capture, &shared.change, context, call);
	}
	if (!(run.timing.flags & TOOL_CHANGES) || *shared.change.failure) {
		if (run.kind == FRAME_RUN_ITEMS)
			change_validate(&shared.change, context, call);
		return;
	}
	if (current.flags & ITEM_IS_DRAW)
		call->overrides = shared.setup->change.overrides & ALL_OVERRIDES;
	current.is_overridden = call->overrides;
	if (run.kind == FRAME_RUN_PICTURES && run.selected == 1)
		sampling_release(context);
}

static void begin_item(struct call *call)
{
	struct gl_context *context = run.count < FRAME_ITEMS_MAX ? overrides_context() : NULL;
	uint32_t flags = call->info->work == WORK_DRAW ? ITEM_IS_DRAW : 0;

	if (!context) {
		run.lost++;
		return;
	}
	if (shared.setup &&
	    is_selected(&shared.setup->selection, &run.runs, run.count + 1, context, call))
		flags |= ITEM_IS_SELECTED;
	if (!is_timed(flags))
		item_timer_close(context, &run.timing);
	shared.items[run.count] =
		(struct timed_item){ signature_of(context, call), .flags = flags };
	if (flags & ITEM_IS_SELECTED && *shared.setup->change.source)
		shared.items[run.count].program = item_program(context, call);
	current = (__typeof__(current)){ context, run.timing.serial, run.count, flags,
					 .is_described = run.kind == FRAME_RUN_CONTENT };
	current.item.number = ++run.count;
	run_status.open_items++;
	if (!run.has_renderer)
		capture_renderer(shared.capture, context);
	run.has_renderer = true;
	if (is_pictured_run() && call->info->work != WORK_DISPATCH) {
		run.last_context = context;
		run.last_framebuffer = item_framebuffer(context, call);
	}
	if (flags & ITEM_IS_SELECTED) {
		current.is_pictured =
			++run.selected == run.pictured && run.kind == FRAME_RUN_PICTURES;
		current.item.target.framebuffer =
			current.is_pictured ? item_framebuffer(context, call) : 0;
		prepare_change(context, call);
	}
	if (current.is_described) {
		overrides_revert();
		item_begin(&current.item, shared.capture, context, call, !overrides_in_use());
	}
}

static void finish_frame(const struct gl_context *context, GLuint framebuffer)
{
	shared.capture->surface_epoch++;
	if (is_pictured_run())
		capture_picture(shared.capture, context, framebuffer, "frame");
}

/* A thread that never swaps may not return before the run ends, so its times are read at once. */
static void handle_barrier(const struct call *call)
{
	enum work_kind work = call->info->work;
	struct gl_context *context = context_known();

	if (work == WORK_QUERY &&
	    !(context && item_timer_owns_query(context, (GLuint)call_integer(call, "id", 0))))
		return;
	context = context || work == WORK_SWAP ? context_get() : NULL;
	item_timer_close(context, &run.timing);
	if (context && (work != WORK_BARRIER || !shim->last_frame()))
		item_timer_collect(context, &run.timing);
	if (work == WORK_SWAP && context)
		finish_frame(context, 0);
}

/* No window shows the result, so the frame's picture is the target of its last item. */
void run_frame_ends(void)
{
	struct gl_context *context;
	GLuint framebuffer;

	if (!run_status.is_active)
		return;

	LOCKED_IN_SCOPE(&lock);

	if (!run_status.is_active || shared.capture->stream.is_broken)
		return;
	context = context_get();
	item_timer_close(context, &run.timing);
	if (!context)
		return;
	item_timer_collect(context, &run.timing);
	framebuffer = context == run.last_context ? run.last_framebuffer : 0;
	finish_frame(context,
		     framebuffer && context->gl.IsFramebuffer(framebuffer) ? framebuffer : 0);
}

void run_before(struct call *call)
{
	const struct function_info *info = call->info;

	if (is_item(info->work) && !call->inside)
		run_status.has_drawn = true;
	if (!run_status.is_active ||
	    (!info->work && !info->changes && info->role != ROLE_BIND_TEXTURE))
		return;

	LOCKED_IN_SCOPE(&lock);

	if (!run_status.is_active || shared.capture->stream.is_broken)
		return;
	if (run.kind == FRAME_RUN_CONTENT)
		resources_note_call(shared.capture, call);
	if (call->inside)
		return;
	if (is_item(info->work))
		begin_item(call);
	else if (info->work >= WORK_QUERY)
		handle_barrier(call);
	else if (info->role == ROLE_BIND_TEXTURE && context_known())
		sampling_release_name(context_known(), (GLuint)call->arguments[1].word);
}

static bool item_run_is_active(void)
{
	return run_status.is_active && current.serial == run.timing.serial;
}

static void start_item(const struct call *call)
{
	LOCKED_IN_SCOPE(&lock);

	if (!item_run_is_active())
		return;
	if (current.flags & ITEM_IS_SELECTED && run.timing.flags & TOOL_CHANGES &&
	    !*shared.change.failure &&
	    (change_apply(&shared.change, current.context, call) || call->substitute ||
	     current.context->status->applied))
		shared.items[current.index].flags |= ITEM_IS_CHANGED;
	if (is_timed(current.flags) && !item_timer_is_open(&run.timing))
		item_timer_open(current.context, &run.timing, current.index);
}

/* Every call is timed, since a driver can defer the work of glBegin until a later one. */
void run_just_before(struct call *call)
{
	if (call->inside)
		return;
	if (current.context && is_item(call->info->work))
		start_item(call);
	item_timer_resume();
}

static void end_item(void)
{
	LOCKED_IN_SCOPE(&lock);
	struct gl_context *context = take_ptr(current.context);
	struct capture_state *capture = item_run_is_active() ? shared.capture : NULL;

	run_status.open_items--;
	if (capture && (run.kind == FRAME_RUN_ITEMS || run.kind == FRAME_RUN_CONTENT))
		item_timer_close(context, &run.timing);
	change_revert(context);
	if (current.is_overridden || current.is_described)
		overrides_revert();
	if (current.is_described)
		item_end(&current.item, capture, context);
	if (current.is_pictured && capture)
		capture_picture(capture, context, current.item.target.framebuffer, "selection");
}

void run_after(struct call *call)
{
	if (shim->inside())
		return;
	item_timer_pause();
	if (current.context)
		end_item();
}

void run_forget_parent(void)
{
	pthread_mutex_init(&lock, NULL);
	run_status.is_active = false;
	run_status.open_items = current.context != NULL;
}
