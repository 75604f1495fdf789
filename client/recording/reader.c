/* Reads a recording, as far as it is whole. docs/recordings.md has the format. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/files/file-kind.h"
#include "client/lookup.h"
#include "client/notes.h"
#include "client/recording/run-file.h"
#include "common/protocol/overrides.h"
#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/util/text.h"

/* A line's reader returns this, or 0, or a negative errno, which ends the reading. */
#define LINE_IS_DAMAGED 1
#define CLOCK_STEPS_MAX 255

struct recording_reader {
	struct run_file *file;
	const struct run_visitor *visitor;
	struct client_error *error;
	int tags[RUN_METRICS_MAX];
	size_t metric_count, wanted_count; /* none after the first `wanted_count` is wanted */
	bool has_ended;
};

/* Moves past a whole number and its comma. Faster than strtoull(), and this is the hot path. */
static bool parse_integer(char **text, uint64_t *ret)
{
	char *c = *text;

	*ret = *c == ',' || !*c ? RUN_TIME_UNKNOWN : 0;
	for (; *c >= '0' && *c <= '9'; c++) {
		*ret = *ret * 10 + (uint64_t)(*c - '0');
		if (*ret > RUN_TIME_MAX_US)
			return false;
	}
	*text = c + (*c == ',');
	return *c == ',' || !*c;
}

static bool parse_required(char **text, uint64_t *ret)
{
	return parse_integer(text, ret) && *ret != RUN_TIME_UNKNOWN;
}

/* NAN if it is empty, or no number. */
static double parse_value(char **text)
{
	char *field = *text, *stop, *end;
	uint64_t whole;
	double value;

	if (parse_integer(text, &whole))
		return whole == RUN_TIME_UNKNOWN ? NAN : (double)whole;
	stop = strchrnul(field, ',');
	*text = stop + (*stop == ',');
	value = strtod(field, &end);
	return end == stop && isfinite(value) ? value : NAN;
}

static uint64_t to_ns(uint64_t us)
{
	return us == RUN_TIME_UNKNOWN ? us : us * NS_PER_US;
}

/* Maps an error of run_file_window() to a line's result. A line of a new window is skipped. */
static int without_window(int error)
{
	return error == -ENOENT ? 0 : error;
}

static int read_frame(struct recording_reader *reader, char *text)
{
	uint64_t pid, window, end_us, time_us, swap_us;
	double counters[RUN_COUNTERS_MAX];
	struct run_frame frame = { 0 };
	int place;

	if (!parse_required(&text, &pid) || !parse_required(&text, &window) ||
	    !parse_required(&text, &frame.number) || !parse_required(&text, &end_us) ||
	    !parse_integer(&text, &time_us) || !parse_integer(&text, &swap_us) ||
	    (time_us != RUN_TIME_UNKNOWN && time_us > end_us))
		return LINE_IS_DAMAGED;
	place = run_file_window(reader->file, (int64_t)pid, window, reader->error);
	if (place < 0)
		return without_window(place);
	if (reader->visitor->wants_counters) {
		for (size_t i = 0; i < RUN_COUNTERS_MAX; i++)
			counters[i] = *text ? parse_value(&text) : NAN;
		frame.counters = counters;
	}
	frame.window = (size_t)place;
	frame.marks = reader->file->windows[place].marks;
	frame.end_ns = to_ns(end_us);
	frame.time_ns = to_ns(time_us);
	frame.swap_ns = to_ns(swap_us);
	return run_file_emit_frame(reader->file, reader->visitor, &frame, reader->error);
}

static int read_sample(struct recording_reader *reader, char *text)
{
	uint64_t time_us;

	if (!parse_required(&text, &time_us))
		return LINE_IS_DAMAGED;
	for (size_t i = 0; i < reader->wanted_count && *text; i++) {
		double value = NAN;

		if (reader->tags[i] >= 0) {
			value = parse_value(&text);
		} else {
			text = strchrnul(text, ',');
			text += *text == ',';
		}
		if (!isnan(value))
			reader->visitor->value(reader->visitor->userdata, reader->tags[i],
					       to_ns(time_us), value);
	}
	return 0;
}

/* Each metric line has its column's number, so that a lost line does not shift later columns. */
static int read_metric(struct recording_reader *reader, const json_t *object)
{
	const struct run_visitor *visitor = reader->visitor;
	const char *path = api_text(object, "path", NULL);
	double column = api_number(object, "column");
	size_t place;

	if (!path || !(column >= (double)reader->metric_count && column < RUN_METRICS_MAX))
		return LINE_IS_DAMAGED;
	place = (size_t)column;
	while (reader->metric_count <= place)
		reader->tags[reader->metric_count++] = -1;
	reader->tags[place] = visitor->metric ? visitor->metric(visitor->userdata, path) : -1;
	if (reader->tags[place] >= 0)
		reader->wanted_count = place + 1;
	return 0;
}

static bool is_time(double us)
{
	return us >= 0 && us <= (double)RUN_TIME_MAX_US;
}

static int read_override(struct recording_reader *reader, const json_t *line)
{
	int place = run_file_window(reader->file, api_integer(line, "pid"),
				    (uint64_t)api_integer(line, "window"), reader->error);

	if (place < 0)
		return without_window(place);
	reader->file->windows[place].marks = 0;
	FOR_EACH_JSON(name, api_lookup(line, "overrides"))
		if (json_is_string(name))
			reader->file->windows[place].marks |=
				BIT(override_find(json_string_value(name))) & ALL_MARKS;
	return 0;
}

static int read_hitch(struct recording_reader *reader, const json_t *line)
{
	struct run_hitch hitch = run_hitch_from(line);
	int place;

	if (!is_time(hitch.end_monotonic_us) || !is_time(1000 * hitch.frame_time_ms) ||
	    !is_time(1000 * hitch.median_ms))
		return LINE_IS_DAMAGED;
	place = run_file_window(reader->file, MAX(hitch.pid, 0), (uint64_t)MAX(hitch.window, 0),
				reader->error);
	if (place < 0)
		return without_window(place);
	if (reader->visitor->hitch(reader->visitor->userdata, (size_t)place, &hitch) < 0)
		return fail_to_fit(reader->error, reader->file->lines.path);
	return 0;
}

/* The steps of the wall clock, such as suspends, are collected in "about". */
static int read_clock_step(struct run_file *file, json_t *step)
{
	if (!is_time(api_number(step, "time_monotonic_us")))
		return LINE_IS_DAMAGED;
	if (!json_is_array(api_lookup(file->about, "clock_steps")))
		json_object_set_new(file->about, "clock_steps", json_array());
	if (file->readings == 0 &&
	    json_array_size(api_lookup(file->about, "clock_steps")) < CLOCK_STEPS_MAX)
		json_array_append(json_object_get(file->about, "clock_steps"), step);
	return 0;
}

static int read_object(struct recording_reader *reader, const char *word, const char *text)
{
	json_auto_t *object = json_loads(text, 0, NULL);
	const struct run_visitor *visitor = reader->visitor;
	struct run_file *file = reader->file;

	if (!json_is_object(object))
		return LINE_IS_DAMAGED;
	if (strcmp(word, "hitch") == 0)
		return read_hitch(reader, object);
	if (strcmp(word, "metric") == 0)
		return read_metric(reader, object);
	if (strcmp(word, "clock_step") == 0)
		return read_clock_step(file, object);
	if (strcmp(word, "override") == 0)
		return read_override(reader, object);
	if (strcmp(word, "stall") == 0 || strcmp(word, "region") == 0) {
		struct run_span span = { 0 };

		fields_decode(run_span_fields, object, &span);
		span.pid = MAX(span.pid, 0);
		if (!is_time(span.start_monotonic_us) || !is_time(span.end_monotonic_us))
			return LINE_IS_DAMAGED;
		(*word == 's' ? visitor->stall : visitor->region)(visitor->userdata, &span);
	} else if (strcmp(word, "process") == 0) {
		run_file_describe_process(file, api_integer(object, "pid"), object);
	} else if (strcmp(word, "gpu") == 0 && json_object_size(file->gpus) < RUN_PROCESSES_MAX) {
		json_object_set(file->gpus, api_text(object, "id", ""), object);
	} else if (strcmp(word, "about") == 0 && json_object_size(file->about) == 0) {
		json_object_del(object, "clock_steps");
		json_object_update(file->about, object);
	} else if (strcmp(word, "dropped") == 0) {
		file->lacks_hitches |= json_is_true(api_lookup(object, "hitches"));
	} else if (strcmp(word, "end") == 0) {
		reader->has_ended = true;
		FOR_EACH_JSON(note, api_lookup(object, "notes"))
			if (json_is_string(note))
				run_file_note(file, "%s", json_string_value(note));
	}
	return 0;
}

static int read_gpu_events(struct recording_reader *reader, bool are_jobs, const char *text)
{
	struct run_file *file = reader->file;
	int count = gpu_line_read(text, are_jobs, &reader->visitor->gpu, reader->visitor->userdata);

	if (count < 0)
		return count == -EBADMSG ? LINE_IS_DAMAGED
					 : fail_to_fit(reader->error, file->lines.path);
	if (file->readings == 0)
		*(are_jobs ? &file->job_count : &file->vblank_count) += (uint64_t)count;
	return 0;
}

static int read_line(struct recording_reader *reader, const struct lines *lines)
{
	char *word = lines->text, *rest;

	if (lines->is_too_long || strlen(word) != lines->length)
		return LINE_IS_DAMAGED;
	/* This is the hot path. */
	if (strncmp(word, "frame ", strlen("frame ")) == 0)
		return read_frame(reader, word + strlen("frame "));
	rest = word + strspn(word, "abcdefghijklmnopqrstuvwxyz_");
	if (*rest != ' ')
		return lines->length == 0 ? 0 : LINE_IS_DAMAGED;
	*rest++ = '\0';
	if (strcmp(word, "sample") == 0)
		return read_sample(reader, rest);
	if (strcmp(word, JOBS_KEYWORD) == 0 || strcmp(word, VBLANKS_KEYWORD) == 0)
		return read_gpu_events(reader, strcmp(word, JOBS_KEYWORD) == 0, rest);
	if ((strcmp(word, "stall") == 0 && !reader->visitor->stall) ||
	    (strcmp(word, "region") == 0 && !reader->visitor->region) ||
	    (strcmp(word, "hitch") == 0 && !reader->visitor->hitch))
		return 0;
	return read_object(reader, word, rest);
}

static int check_version(struct lines *lines, struct client_error *error)
{
	const char *text;
	uint64_t version;
	int r = lines_next(lines, error);

	if (r < 0)
		return r;
	text = r > 0 ? text_after(lines->text, RECORDING_MAGIC) : NULL;
	if (!text || parse_uint(text, 1, UINT32_MAX, &version) < 0)
		return client_fail(error, -EBADMSG, "%s:1: the recording's version is damaged",
				   lines->path);
	if (version > RECORDING_VERSION)
		return client_fail(error, -EPROTO,
				   "%s is a recording of version %" PRIu64
				   ", and this gpactl reads up to %d: use a newer one",
				   lines->path, version, RECORDING_VERSION);
	return 0;
}

int recording_read(struct run_file *file, const struct run_visitor *visitor,
		   struct client_error *error)
{
	struct recording_reader reader = { file, visitor, error, .metric_count = 0 };
	struct lines *lines = &file->lines;
	uint64_t damaged = 0, first_damaged = 0;
	int r = check_version(lines, error);

	file->format = "gpad";
	/* A last line with no end can have lost digits, and still look whole. */
	while (r >= 0 && (r = lines_next(lines, error)) > 0 && lines->is_ended) {
		r = read_line(&reader, lines);
		if (r == LINE_IS_DAMAGED && damaged++ == 0)
			first_damaged = lines->number;
	}
	if (r < 0)
		return r;
	if (damaged > file->damaged_lines)
		notes_add(file->notes,
			  "%" PRIu64 " damaged line%s left out, from line %" PRIu64 " on", damaged,
			  damaged == 1 ? " is" : "s are", first_damaged);
	file->damaged_lines = MAX(file->damaged_lines, damaged);
	if (!reader.has_ended)
		run_file_note(file, "the recording was cut short, or is still being written: this "
				    "is what came before the cut");
	file->is_complete &= reader.has_ended && !damaged;
	return 0;
}
