/* Exports a run as Chrome trace JSON, for Perfetto. Times are CLOCK_MONOTONIC in microseconds. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/export/export.h"
#include "client/export/perfetto-gpu.h"
#include "client/export/trace-events.h"
#include "client/lookup.h"
#include "client/recording/gpu-wait.h"
#include "client/recording/stack-text.h"
#include "common/model/frame-columns.h"
#include "common/protocol/overrides.h"
#include "common/util/clock.h"
#include "common/util/json-number.h"
#include "common/util/text.h"

#define THREADS_MAX 65536

struct perfetto_writer {
	const struct run_tally *tally;
	FILE *out;
	bool only_pid;
	json_t *threads;       /* where each one's last slice ended, by tid */
	json_t *region_tracks; /* those that have been named */
	json_t *metrics;       /* each one's pid and name, by tag */
	struct track {
		uint64_t frame_end_us, hitch_end_us, beside_end_us;
		uint64_t marks_start_us;
		unsigned int marks;
		bool has_hitches, has_stacks, has_marks;
		double *counters; /* as last written */
	} * tracks;               /* for each window */
	struct gpu_tracks *gpu;
	size_t missed_vblanks_place; /* among the counters */
};

static bool is_wanted(const struct perfetto_writer *self, int64_t pid)
{
	return !self->only_pid || pid == self->tally->pid;
}

static void name_track(const struct perfetto_writer *self, size_t place, const char *what,
		       size_t track)
{
	const struct run_window *window = &self->tally->file.windows[place];
	char name[64];

	snprintf(name, sizeof(name), "%s of window %" PRIu64, what, window->id);
	trace_name(self->out, trace_pid(window->pid), (int64_t)track, name);
}

/* `name` is a JSON string. */
static void write_counter(const struct perfetto_writer *self, int64_t pid, const json_t *name,
			  uint64_t time_us, double value)
{
	fprintf(self->out, ",\n{\"ph\":\"C\",\"pid\":%" PRId64 ",\"ts\":%" PRIu64 ",\"name\":", pid,
		time_us);
	json_dumpf(name, self->out, JSON_ONE_LINE);
	fprintf(self->out, ",\"args\":{\"value\":%.15g}}", value);
}

static void write_frame_counters(struct perfetto_writer *self, const struct run_frame *frame,
				 int64_t pid, uint64_t start_us)
{
	const json_t *names = api_lookup(self->tally->file.about, "counters");
	double **last = &self->tracks[frame->window].counters;

	if (!*last && (*last = calloc(RUN_COUNTERS_MAX, sizeof(**last))) == NULL)
		return;
	for (size_t i = 0; i < MIN(json_array_size(names), RUN_COUNTERS_MAX); i++) {
		const json_t *name = json_array_get(names, i);

		/* A counter holds its value until the next, and one that stays 0 needs no track. */
		if (isnan(frame->counters[i]) || frame->counters[i] == (*last)[i] ||
		    !json_is_string(name) || i == self->missed_vblanks_place)
			continue;
		(*last)[i] = frame->counters[i];
		write_counter(self, pid, name, start_us, frame->counters[i]);
	}
}

/* Ends the window's slice of overrides with its last frame. */
static void write_marks(struct perfetto_writer *self, size_t place)
{
	struct track *track = &self->tracks[place];
	char name[160] = "";

	if (!track->marks)
		return;
	if (!track->has_marks)
		name_track(self, place, "Overrides", FIRST_OVERRIDE_TRACK + place);
	track->has_marks = true;
	for (enum override mark = 0; mark < MARKS; mark++)
		if (track->marks & BIT(mark))
			text_append(name, sizeof(name), " + ", override_name(mark));
	/* clang-format off */
	trace_write(self->out, json_pack("{ss ss ss sI sI sI sI}",
		"ph", "X",
		"cat", "override",
		"name", name,
		"pid", (json_int_t)trace_pid(self->tally->file.windows[place].pid),
		"tid", (json_int_t)(FIRST_OVERRIDE_TRACK + place),
		"ts", (json_int_t)track->marks_start_us,
		"dur", (json_int_t)(track->frame_end_us - track->marks_start_us)));
	/* clang-format on */
}

static int on_frame(void *userdata, const struct run_frame *frame)
{
	struct perfetto_writer *self = userdata;
	const struct run_window *window = &self->tally->file.windows[frame->window];
	struct track *track = &self->tracks[frame->window];
	uint64_t *last_us = &track->frame_end_us;
	uint64_t end_us = MAX(frame->end_ns / NS_PER_US, *last_us), start_us, swap_us;
	int64_t pid = trace_pid(window->pid);
	char place[96], missed[48] = "";

	if (!is_wanted(self, window->pid) || frame->time_ns == RUN_TIME_UNKNOWN)
		return 0;
	/* Rounding must not make two frames overlap. */
	start_us = MAX((frame->end_ns - frame->time_ns) / NS_PER_US, *last_us);
	if (frame->marks != track->marks) {
		write_marks(self, frame->window);
		track->marks = frame->marks;
		track->marks_start_us = start_us;
	}
	*last_us = end_us;
	snprintf(place, sizeof(place),
		 ",\n{\"ph\":\"X\",\"cat\":\"frame\",\"pid\":%" PRId64 ",\"tid\":%zu", pid,
		 FIRST_TRACK + 2 * frame->window);
	if (frame->counters && self->missed_vblanks_place < RUN_COUNTERS_MAX &&
	    frame->counters[self->missed_vblanks_place] > 0)
		snprintf(missed, sizeof(missed), ",\"missed_vblanks\":%.15g",
			 frame->counters[self->missed_vblanks_place]);
	/* A sample is a point of the curve, and slices would show gaps where there were frames. */
	if (self->tally->file.is_sampled)
		start_us = end_us;
	else
		fprintf(self->out,
			"%s,\"name\":\"frame\",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64
			",\"args\":{\"frame\":%" PRIu64 "%s}}",
			place, start_us, end_us - start_us, frame->number, missed);
	swap_us = MIN(frame->swap_ns / NS_PER_US, end_us - start_us);
	if (frame->swap_ns != RUN_TIME_UNKNOWN && swap_us > 0)
		fprintf(self->out, "%s,\"name\":\"swap\",\"ts\":%" PRIu64 ",\"dur\":%" PRIu64 "}",
			place, end_us - swap_us, swap_us);
	fprintf(self->out,
		",\n{\"ph\":\"C\",\"pid\":%" PRId64 ",\"ts\":%" PRIu64
		",\"name\":\"frame_time_ms\",\"args\":{\"window %" PRIu64 "\":%.4f}}",
		pid, start_us, window->id, ns_to_ms(frame->time_ns));
	if (frame->counters)
		write_frame_counters(self, frame, pid, start_us);
	return 0;
}

/* A slice that begins no sooner than the one before it on its track ended. */
static void write_slice(const struct perfetto_writer *self, json_t *event, double start_us,
			double end_us, uint64_t *last_us)
{
	uint64_t from_us = MAX((uint64_t)fmax(start_us, 0), *last_us);

	*last_us = MAX((uint64_t)end_us, from_us);
	json_object_set_new(event, "ph", json_string("X"));
	json_object_set_new(event, "ts", json_integer((json_int_t)from_us));
	json_object_set_new(event, "dur", json_integer((json_int_t)(*last_us - from_us)));
	trace_write(self->out, event);
}

static int on_present(void *userdata, const struct run_present *present)
{
	struct perfetto_writer *self = userdata;
	const struct run_window *window = &self->tally->file.windows[present->window];
	enum run_series series = run_series_beside(window);
	const struct run_frame *frame = &present->frames[series == NO_SERIES ? 0 : series];

	if (series == NO_SERIES || frame->time_ns == RUN_TIME_UNKNOWN ||
	    !is_wanted(self, window->pid))
		return 0;
	/* clang-format off */
	write_slice(self, json_pack("{ss ss sI sI s{sI}}",
			"cat", run_series_name(series),
			"name", run_series_name(series),
			"pid", (json_int_t)trace_pid(window->pid),
			"tid", (json_int_t)(FIRST_BESIDE_TRACK + present->window),
			"args", "frame", (json_int_t)frame->number),
		    (double)(frame->end_ns - frame->time_ns) / NS_PER_US,
		    (double)frame->end_ns / NS_PER_US, &self->tracks[present->window].beside_end_us);
	/* clang-format on */
	return 0;
}

/* The viewer would show each key of each frame as an argument of its own, by the thousand. */
static void replace_frames(json_t *object, const run_stack_frames *frames)
{
	json_t *texts = frames->count > 0 ? json_array() : NULL;

	FOR_EACH_ELEMENT(frame, *frames)
		json_array_append_new(texts, json_string(stack_frame_text(frame).text));
	if (texts)
		json_object_set_new(object, "stack", texts);
}

/* Frees the JSON of the frames, so the stack is of no more use after this. */
static void abridge_stack(json_t *object, const struct run_stack *stack)
{
	if (run_stack_has_place(stack))
		json_object_set_new(object, "summary", json_string(stack_sentence(stack).text));
	replace_frames(stack->waited_for.json, &stack->waited_for.stack);
	replace_frames(object, &stack->stack);
}

/* Slices with the same span nest in the order in which they are written. */
static void write_stack(const struct perfetto_writer *self, size_t place,
			const struct run_stack_share *share, uint64_t start_us)
{
	for (size_t level = 0; level < stack_level_count(share->stack); level++) {
		const struct run_stack_frame *frame = stack_level_frame(share->stack, level);

		/* clang-format off */
		trace_write(self->out, json_pack("{ss ss ss sI sI sI sI sO*}",
			"ph", "X",
			"cat", "stack",
			"name", stack_level_text(share->stack, level).text,
			"pid", (json_int_t)trace_pid(self->tally->file.windows[place].pid),
			"tid", (json_int_t)(FIRST_STACK_TRACK + place),
			"ts", (json_int_t)start_us,
			"dur", (json_int_t)share->amount,
			"args", frame && json_is_object(frame->json) ? frame->json : NULL));
		/* clang-format on */
	}
}

/* The order of the samples is not known, so each stack gets its share of the span, longest first.
 */
static void write_stacks(struct perfetto_writer *self, size_t place,
			 const struct run_stacks *stacks, uint64_t start_us, uint64_t end_us)
{
	struct run_stack_share shares[RUN_STACK_SHARES_MAX];
	size_t count = run_stacks_divide(stacks, SUB_OR_ZERO(end_us, start_us), shares);

	for (size_t i = 0; i < count && shares[i].stack; start_us += shares[i++].amount) {
		if (!self->tracks[place].has_stacks)
			name_track(self, place, "Stacks", FIRST_STACK_TRACK + place);
		self->tracks[place].has_stacks = true;
		write_stack(self, place, &shares[i], start_us);
	}
}

static int on_hitch(void *userdata, size_t place, const struct run_hitch *hitch)
{
	struct perfetto_writer *self = userdata;
	struct track *track = &self->tracks[place];
	int64_t pid = self->tally->file.windows[place].pid;
	double end_us = hitch->end_monotonic_us;
	double start_us =
		fmax(end_us - round(1000 * hitch->frame_time_ms), (double)track->hitch_end_us);
	_cleanup_(run_stacks_done) struct run_stacks stacks = { 0 };
	struct gpu_wait_text wait = gpu_wait_sentence(hitch->json);

	if (!is_wanted(self, pid))
		return 0;
	if (run_stacks_decode(hitch->json, &stacks) < 0)
		return -ENOMEM;
	gpu_tracks_note_hitch(self->gpu, (int64_t)start_us, (int64_t)end_us);
	if (*wait.text)
		json_object_set_new(hitch->json, "gpu_summary", json_string(wait.text));
	write_stacks(self, place, &stacks, (uint64_t)start_us, (uint64_t)end_us);
	abridge_stack(hitch->json, &stacks.main);
	for (size_t i = 0; i < stacks.other_stacks.count; i++)
		abridge_stack(json_array_get(api_lookup(hitch->json, "other_stacks"), i),
			      &stacks.other_stacks.at[i]);
	if (!track->has_hitches)
		name_track(self, place, "Hitches", FIRST_TRACK + 2 * place + 1);
	track->has_hitches = true;
	/* clang-format off */
	write_slice(self, json_pack("{ss ss++ sI sI sO}",
			"cat", "hitch",
			"name", hitch->cause, *hitch->detail ? " in " : "", hitch->detail,
			"pid", (json_int_t)trace_pid(pid),
			"tid", (json_int_t)(FIRST_TRACK + 2 * place + 1),
			"args", hitch->json),
		    start_us, end_us, &track->hitch_end_us);
	/* clang-format on */
	return 0;
}

static void on_stall(void *userdata, const struct run_span *stall)
{
	static const char *const keys[] = { "count", "duration_ms", "gpu", "kernel_stack" };
	struct perfetto_writer *self = userdata;
	json_int_t pid = trace_pid(stall->pid), tid = MAX(stall->tid, 0);
	const json_t *last = json_object_get(self->threads, number_key(tid).text);
	uint64_t last_us = (uint64_t)json_integer_value(last);
	uint64_t start_us = MAX((uint64_t)stall->start_monotonic_us, last_us);
	json_auto_t *args = json_object();

	if (!is_wanted(self, stall->pid))
		return;
	if (!last && tid)
		trace_name(self->out, pid, tid, stall->thread);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set(args, keys[i], json_object_get(stall->json, keys[i]));
	write_slice(self,
		    json_pack("{ss ss sI sI sO}", "cat", *stall->kind ? stall->kind : "drm_ioctl",
			      "name", stall->name, "pid", pid, "tid", tid, "args", args),
		    stall->start_monotonic_us, stall->end_monotonic_us, &last_us);
	gpu_tracks_note_stall(self->gpu, tid, (int64_t)start_us, (int64_t)last_us);
	if (last || json_object_size(self->threads) < THREADS_MAX)
		json_object_set_new(self->threads, number_key(tid).text,
				    json_integer((json_int_t)last_us));
}

/* Regions get a track of their own, since stalls can overlap them without nesting. */
static void on_region(void *userdata, const struct run_span *region)
{
	struct perfetto_writer *self = userdata;
	json_int_t pid = region->pid, tid = MAX(region->own_tid, 0) & (TID_MAX - 1);
	json_int_t start_us = (json_int_t)region->start_monotonic_us;
	json_int_t end_us = (json_int_t)region->end_monotonic_us;
	bool is_marker = strcmp(region->kind, "marker") == 0;
	char key[48], name[48];

	if (!is_wanted(self, pid))
		return;
	snprintf(key, sizeof(key), "%lld %lld", pid, tid);
	snprintf(name, sizeof(name), "Regions of thread %lld", tid);
	if (!json_object_get(self->region_tracks, key) &&
	    json_object_size(self->region_tracks) < THREADS_MAX) {
		json_object_set_new(self->region_tracks, key, json_true());
		trace_name(self->out, trace_pid(pid), FIRST_REGION_TRACK + tid, name);
	}
	/* clang-format off */
	trace_write(self->out, json_pack("{ss ss ss sI sI sI so*}",
		"ph", is_marker ? "i" : "X",
		"cat", is_marker ? "marker" : "region",
		"name", region->name,
		"pid", (json_int_t)trace_pid(pid),
		"tid", FIRST_REGION_TRACK + tid,
		"ts", start_us,
		"dur", is_marker ? NULL : json_integer(SUB_OR_ZERO(end_us, start_us))));
	/* clang-format on */
}

/* A process's metrics go under that process. */
static int on_metric(void *userdata, const char *path)
{
	struct perfetto_writer *self = userdata;
	const char *own = text_after(path, "processes["), *key = own ? strstr(own, "].") : NULL;
	int64_t pid = key ? strtoll(own, NULL, 10) : 0;
	size_t tag = json_array_size(self->metrics);

	if (key && !is_wanted(self, pid))
		return -1;
	return json_array_append_new(self->metrics,
				     json_pack("[I s]",
					       (json_int_t)(key ? trace_pid(pid) : MACHINE_PID),
					       key ? key + 2 : path)) < 0
		       ? -1
		       : (int)tag;
}

static void on_value(void *userdata, int tag, uint64_t time_ns, double value)
{
	const struct perfetto_writer *self = userdata;
	const json_t *metric = json_array_get(self->metrics, (size_t)tag);

	if (isfinite(value))
		write_counter(self, json_integer_value(json_array_get(metric, 0)),
			      json_array_get(metric, 1), time_ns / NS_PER_US, value);
}

static void name_frame_tracks(const struct perfetto_writer *self, size_t place)
{
	static const char *const titles[RUN_SERIES] = { "Rendered frames", "Presented frames",
							"Displayed frames" };
	const struct run_window *window = &self->tally->file.windows[place];
	enum run_series beside = run_series_beside(window);

	name_track(self, place, beside == NO_SERIES ? "Frames" : titles[window->series],
		   FIRST_TRACK + 2 * place);
	if (beside != NO_SERIES)
		name_track(self, place, titles[beside], FIRST_BESIDE_TRACK + place);
}

static void write_names(const struct perfetto_writer *self)
{
	const struct run_file *file = &self->tally->file;

	fprintf(self->out,
		"{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{\"ph\":\"M\",\"name\":"
		"\"process_name\",\"pid\":%d,\"tid\":0,\"args\":{\"name\":\"Machine\"}}",
		MACHINE_PID);
	if (json_object_size(file->processes) == 0)
		trace_name(self->out, UNNAMED_PID, 0, "Program");
	FOR_EACH_JSON_MEMBER(key, process, file->processes)
		if (is_wanted(self, strtoll(key, NULL, 10)))
			trace_name(self->out, trace_pid(strtoll(key, NULL, 10)), 0,
				   api_text(process, "name", ""));
	for (size_t i = 0; i < file->window_count; i++)
		if (is_wanted(self, file->windows[i].pid) && !file->is_sampled)
			name_frame_tracks(self, i);
}

int export_perfetto(struct run_tally *tally, bool only_pid, FILE *out, struct client_error *error)
{
	json_auto_t *threads = json_object(), *region_tracks = json_object(),
		    *metrics = json_array();
	_cleanup_free_ struct track *tracks = calloc(tally->file.window_count + 1, sizeof(*tracks));
	_cleanup_(gpu_tracks_done) struct gpu_tracks gpu = {
		.file = &tally->file,
		.out = out,
		.only_pid = only_pid ? tally->pid : -1,
	};
	size_t missed_place = api_place(api_lookup(tally->file.about, "counters"),
					frame_column_name(FRAME_COLUMN_MISSED_VBLANKS));
	struct perfetto_writer self = { tally,   out,    only_pid, threads,     region_tracks,
					metrics, tracks, &gpu,     missed_place };
	const struct run_visitor visitor = { &self,    true,      on_frame,
					     on_stall, on_hitch,  on_metric,
					     on_value, on_region, .present = on_present };
	int r;

	if (!tracks)
		return fail_to_fit(error, tally->file.lines.path);
	write_names(&self);
	r = run_file_read(&tally->file, &visitor, error);
	for (size_t i = 0; i < tally->file.window_count; i++)
		write_marks(&self, i);
	r = r < 0 ? r : gpu_tracks_write(&gpu, error);
	fputs("\n]}\n", out);
	for (size_t i = 0; i < tally->file.window_count; i++)
		free(self.tracks[i].counters);
	return r;
}
