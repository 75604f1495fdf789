/* Streams a recording or a log as the JSON that the dashboard loads. */
#include "client/report/run-view.h"

#include <inttypes.h>

#include "client/formats/hitch-finder.h"
#include "client/lookup.h"
#include "client/notes.h"
#include "client/report/report.h"
#include "client/report/run-tally.h"
#include "common/model/frame-columns.h"
#include "common/util/clock.h"
#include "common/util/json-number.h"

#define VALUES_MAX 4000000
#define PAGE_FRAMES 250000
#define PAGE_EVENTS 50000
#define PAGE_STACK_FRAMES 500000
#define SPAN_EVENTS_MAX 20000

struct outline {
	FILE *out;
	json_t *paths;
	uint64_t time_ns, values, first_ns, last_ns;
};

static void print_figure(FILE *out, double value)
{
	if (!isfinite(value))
		fputs(",null", out);
	else if (fabs(value) < 0x1p53 && value == trunc(value))
		fprintf(out, ",%" PRId64, (int64_t)value);
	else
		fprintf(out, ",%.10g", value);
}

/* Closes the list that has been written, and adds the object's keys behind it. */
static int finish(FILE *out, json_t *rest, struct client_error *error)
{
	json_auto_t *owned = rest;

	fputs("],", out);
	if (!owned || json_dumpf(owned, out, JSON_ONE_LINE | JSON_EMBED) < 0 || fputc('}', out) < 0)
		return fail_to_fit(error, "it");
	return 0;
}

static void cover(struct outline *self, uint64_t time_ns)
{
	self->first_ns = MIN(self->first_ns, time_ns);
	self->last_ns = MAX(self->last_ns, time_ns);
}

static int cover_frame(void *userdata, const struct run_frame *frame)
{
	cover(userdata, frame->end_ns);
	return 0;
}

static int add_path(void *userdata, const char *path)
{
	struct outline *self = userdata;

	if (json_array_append_new(self->paths, json_string(path)) < 0)
		return -1;
	return (int)json_array_size(self->paths) - 1;
}

static void add_value(void *userdata, int tag, uint64_t time_ns, double value)
{
	struct outline *self = userdata;

	cover(self, time_ns);
	if (++self->values > VALUES_MAX)
		return;
	if (self->values == 1 || time_ns != self->time_ns)
		fprintf(self->out, "%s[%" PRIu64, self->values > 1 ? "]," : "",
			time_ns / NS_PER_US);
	self->time_ns = time_ns;
	fprintf(self->out, ",%d", tag);
	print_figure(self->out, value);
}

static void add_count(json_t *object, const char *key, uint64_t count)
{
	json_object_set_new(object, key,
			    value_number(fmax(api_number(object, key), 0) + (double)count));
}

static json_t *processes_of(const struct run_file *file)
{
	json_t *processes = json_deep_copy(file->processes);

	for (size_t i = 0; i < file->window_count; i++) {
		const struct run_window *window = &file->windows[i];
		struct number_key key = number_key(window->pid);
		json_t *process = json_object_get(processes, key.text);

		if (!process && json_object_set_new(processes, key.text, json_object()) == 0)
			process = json_object_get(processes, key.text);
		add_count(process, "frame_count", window->frames);
		add_count(process, "gap_count",
			  window->is_merged ? window->frames
					    : 1 + MIN(window->missing, window->frames));
	}
	return processes;
}

int run_view_outline(const char *path, FILE *out, struct client_error *error)
{
	json_auto_t *paths = json_array();
	struct outline self = { out, paths, .first_ns = UINT64_MAX };
	const struct run_visitor visitor = { &self, .frame = cover_frame, .metric = add_path,
					     .value = add_value };
	_cleanup_(run_file_close) struct run_file file;
	int r = run_file_open(&file, path, error);

	fputs("{\"samples\":[", out);
	r = r < 0 ? r : run_file_read(&file, &visitor, error);
	if (r < 0)
		return r;
	if (self.values > 0)
		fputc(']', out);
	if (self.values > VALUES_MAX)
		notes_add(file.notes, "the charts have only the first %d values of its samples",
			  VALUES_MAX);
	/* clang-format off */
	return finish(out, json_pack("{sO ss sO so sO sO sI sI sI sI}",
		"paths", paths,
		"format", file.format,
		"about", file.about,
		"processes", processes_of(&file),
		"gpus", file.gpus,
		"notes", file.notes,
		"job_count", (json_int_t)file.job_count,
		"vblank_count", (json_int_t)file.vblank_count,
		"first_us", (json_int_t)(MIN(self.first_ns, self.last_ns) / NS_PER_US),
		"last_us", (json_int_t)((self.last_ns + NS_PER_US - 1) / NS_PER_US)), error);
	/* clang-format on */
}

struct page {
	FILE *out;
	const struct run_file *file;
	int64_t pid;
	uint64_t first, seen;
	json_t *stalls;
	/* Hitches are kept as text, since with their stacks they would take ten times as much as
	 * JSON. */
	FILE *hitches;
	char *hitch_text;
	size_t hitch_bytes, hitch_count;
	uint64_t missed, stack_frames;
};

static size_t counter_count(const struct run_file *file)
{
	return MIN(json_array_size(api_lookup(file->about, "counters")), RUN_COUNTERS_MAX);
}

static double to_us(uint64_t ns)
{
	return ns == RUN_TIME_UNKNOWN ? NAN : round((double)ns / NS_PER_US);
}

static bool is_on_page(const struct page *self, uint64_t place)
{
	return place >= self->first && place < self->first + PAGE_FRAMES;
}

static int add_frame(void *userdata, const struct run_frame *frame)
{
	struct page *self = userdata;
	const struct run_window *window = &self->file->windows[frame->window];
	size_t count = frame->counters ? counter_count(self->file) : 0;
	uint64_t place = self->seen;

	if (window->pid != self->pid)
		return 0;
	self->seen++;
	if (!is_on_page(self, place))
		return 0;
	fprintf(self->out, "%s[%" PRId64 ",%" PRIu64, place > self->first ? "," : "",
		(int64_t)window->id, frame->number);
	print_figure(self->out, to_us(frame->end_ns));
	print_figure(self->out, to_us(frame->time_ns));
	print_figure(self->out, to_us(frame->swap_ns));
	print_figure(self->out, frame->marks);
	while (count > 0 && isnan(frame->counters[count - 1]))
		count--;
	for (size_t i = 0; i < count; i++)
		print_figure(self->out, frame->counters[i]);
	fputc(']', self->out);
	return 0;
}

/* An event goes on the page of the preceding frame in the file, which need not be its own. */
static bool takes_event(struct page *self, int64_t pid, size_t count)
{
	if (pid != self->pid || !is_on_page(self, SUB_OR_ZERO(self->seen, 1)))
		return false;
	self->missed += count >= PAGE_EVENTS;
	return count < PAGE_EVENTS;
}

static void add_stall(void *userdata, const struct run_span *stall)
{
	struct page *self = userdata;

	if (takes_event(self, stall->pid, json_array_size(self->stalls)))
		json_array_append(self->stalls, stall->json);
}

static size_t count_stack_frames(const json_t *stack)
{
	return json_array_size(api_lookup(stack, "stack")) +
	       json_array_size(api_lookup(stack, "waited_for.stack"));
}

/* Beyond a limit, a hitch keeps only its place. */
static void limit_stacks(struct page *self, json_t *hitch)
{
	size_t count = count_stack_frames(hitch);

	FOR_EACH_JSON(other, api_lookup(hitch, "other_stacks"))
		count += count_stack_frames(other);
	self->stack_frames += count;
	if (count == 0 || self->stack_frames <= PAGE_STACK_FRAMES)
		return;
	json_object_update_new(hitch,
			       json_pack("{sn sn sn s{ss ss}}", "stack", "other_stacks",
					 "waited_for", "no_stack", "reason", "dropped", "message",
					 "the file has more stacks than the page can hold; "
					 "'gpactl report --hitches --stacks' shows all"));
}

static int add_hitch(void *userdata, size_t place, const struct run_hitch *hitch)
{
	struct page *self = userdata;
	const struct run_window *window = &self->file->windows[place];

	json_object_set_new(hitch->json, "other_causes", run_hitch_other_causes(hitch));
	/* The page must find it under the same window as its frame. */
	json_object_set_new(hitch->json, "pid", json_integer(window->pid));
	json_object_set_new(hitch->json, "window", json_integer((json_int_t)window->id));
	if (!takes_event(self, window->pid, self->hitch_count))
		return 0;
	if (!self->hitches &&
	    !(self->hitches = open_memstream(&self->hitch_text, &self->hitch_bytes)))
		return -ENOMEM;
	limit_stacks(self, hitch->json);
	fputs(self->hitch_count++ ? "," : "", self->hitches);
	return json_dumpf(hitch->json, self->hitches, JSON_ONE_LINE) < 0 ? -ENOMEM : 0;
}

/* Closes the list that has been written, and leaves that of the hitches open. */
static void print_hitches(struct page *self, FILE *out)
{
	fputs("],\"hitches\":[", out);
	if (self->hitches && fflush(self->hitches) == 0)
		fwrite(self->hitch_text, 1, self->hitch_bytes, out);
}

static void page_done(struct page *self)
{
	fclosep(&self->hitches);
	free(self->hitch_text);
}

static json_t *columns_of(const struct run_file *file)
{
	json_t *columns = json_array();

	for (size_t i = 0; i <= FRAME_COLUMN_SWAP; i++)
		json_array_append_new(columns, json_string(frame_column_name(i)));
	json_array_append_new(columns, json_string(frame_column_name(FRAME_COLUMN_MARKS)));
	for (size_t i = 0; i < counter_count(file); i++)
		json_array_append(columns, json_array_get(api_lookup(file->about, "counters"), i));
	return columns;
}

int run_view_process(const char *path, int64_t pid, enum run_series series, uint64_t first,
		     FILE *out, struct client_error *error)
{
	json_auto_t *stalls = json_array();
	_cleanup_(run_file_close) struct run_file file;
	_cleanup_(page_done) struct page self = { out, &file, pid, first, .stalls = stalls };
	const struct run_visitor visitor = { &self, true, add_frame, add_stall,
					     .hitch = add_hitch };
	int r = run_file_open(&file, path, error);

	fputs("{\"frames\":[", out);
	file.wanted_series = series;
	r = r < 0 ? r : run_file_read(&file, &visitor, error);
	if (r < 0)
		return r;
	print_hitches(&self, out);
	/* clang-format off */
	return finish(out, json_pack("{so sO sI sI si}",
		"columns", columns_of(&file),
		"stalls", stalls,
		"missed_count", (json_int_t)self.missed,
		"frame_count", (json_int_t)self.seen,
		"page_size", PAGE_FRAMES), error);
	/* clang-format on */
}

struct gpu_span {
	FILE *out;
	size_t job_count;
	json_t *vblanks;
	bool has_more;
};

static int add_job(void *userdata, const struct run_job *job)
{
	struct gpu_span *self = userdata;
	json_auto_t *json = NULL;

	if (self->job_count == SPAN_EVENTS_MAX) {
		self->has_more = true;
		return 0;
	}
	json = run_job_json(job);
	fputs(self->job_count++ ? "," : "", self->out);
	return json_dumpf(json, self->out, JSON_ONE_LINE) < 0 ? -ENOMEM : 0;
}

static int add_vblank(void *userdata, const struct run_vblank *vblank)
{
	struct gpu_span *self = userdata;

	if (json_array_size(self->vblanks) == SPAN_EVENTS_MAX) {
		self->has_more = true;
		return 0;
	}
	return json_array_append_new(self->vblanks, run_vblank_json(vblank)) < 0 ? -ENOMEM : 0;
}

int run_view_gpu_jobs(const char *path, int64_t from_us, int64_t to_us, FILE *out,
		      struct client_error *error)
{
	json_auto_t *vblanks = json_array();
	struct gpu_span self = { out, .vblanks = vblanks };
	const struct run_visitor visitor = { &self,
					     .gpu = { add_job, add_vblank, true, from_us, to_us } };
	_cleanup_(run_file_close) struct run_file file;
	int r = run_file_open(&file, path, error);

	fputs("{\"jobs\":[", out);
	r = r < 0 ? r : run_file_read(&file, &visitor, error);
	if (r < 0)
		return r;
	return finish(out, json_pack("{sO sb}", "vblanks", vblanks, "more", self.has_more), error);
}

static void print_windows(struct run_tally *tally, double only, FILE *out)
{
	const char *comma = "";

	for (size_t i = 0; i < tally->file.window_count; i++) {
		const struct run_window *window = &tally->file.windows[i];

		if (window->pid != tally->pid)
			continue;
		if (!isnan(only))
			tally->windows[i].is_chosen = (double)(int64_t)window->id == only;
		fprintf(out, "%s{\"window\":%" PRId64 ",\"count\":%" PRIu64 ",\"chosen\":%s}",
			comma, (int64_t)window->id, window->frames,
			tally->windows[i].is_chosen ? "true" : "false");
		comma = ",";
	}
}

int run_view_summary(const char *path, int64_t pid, double window, FILE *out,
		     struct client_error *error)
{
	_cleanup_(run_tally_done) struct run_tally tally = { 0 };
	json_auto_t *report = NULL;
	_cleanup_(page_done) struct page found = { 0 };
	struct number_key name = number_key(pid);
	int r;

	/* A log that does not name its process has the pid 0, and only that process. */
	r = run_tally_read(&tally, path,
			   (struct run_choice){ .process = pid > 0 ? name.text : NULL }, error);
	if (r < 0)
		return r;
	fputs("{\"windows\":[", out);
	print_windows(&tally, window, out);
	found.file = &tally.file;
	found.pid = tally.pid;
	r = report_tally(&tally, &report, error);
	if (r >= 0)
		r = find_dropped_hitches(
			&tally.file, &(struct run_visitor){ &found, .hitch = add_hitch }, error);
	if (r < 0)
		return r;
	print_hitches(&found, out);
	return finish(out, json_pack("{sI sO}", "pid", (json_int_t)tally.pid, "report", report),
		      error);
}
