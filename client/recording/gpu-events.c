/* Writes and reads a recording's lines of jobs and vblanks. docs/recordings.md has the format. */
#include "client/recording/gpu-events.h"

#include <inttypes.h>
#include <string.h>

#include "client/fields.h"
#include "client/lookup.h"
#include "common/util/json-number.h"
#include "common/util/macros.h"
#include "common/util/text.h"

/* With the longest names that the daemon has, such a line stays far below LINE_BYTES_MAX. */
#define LINE_ROWS_MAX 1024
#define LINE_QUEUES_MAX 64
#define NUMBER_MAX (INT64_C(1) << 52)
#define NO_NUMBER INT64_MIN
#define ROWS_KEY ",\"rows\":\""

enum job_column {
	JOB_QUEUE,
	JOB_ID_STEP,
	JOB_END_STEP,
	JOB_RUNNING,
	JOB_IN_HARDWARE_QUEUE,
	JOB_IN_SCHEDULER,
	JOB_IN_IOCTL,
	JOB_DEPENDENCY,
	ROW_COLUMNS
};

enum vblank_column {
	VBLANK_QUEUE,
	VBLANK_TIME_STEP,
	VBLANK_SEQUENCE,
	VBLANK_PENDING,
};

/* clang-format off */
static const struct json_field queue_fields[] = {
	FIELD_AT(run_queue, json, NULL),
	FIELDS(run_queue, pid, tid, crtc, process, gpu, ring, kind, ioctl), { 0 },
};
/* clang-format on */

static json_t *known(int64_t number)
{
	return number < 0 ? json_null() : json_integer(number);
}

json_t *run_job_json(const struct run_job *job)
{
	const struct run_queue *queue = &job->queue;

	/* clang-format off */
	return json_pack("{sI so so so so so so so so sI sI sI sI so so so}",
		"id", (json_int_t)job->id,
		"pid", known(queue->pid),
		"process", value_text(queue->process),
		"tid", known(queue->tid),
		"gpu", value_text(queue->gpu),
		"ring", value_text(queue->ring),
		"kind", value_text(queue->kind),
		"ioctl", value_text(queue->ioctl),
		"ioctl_monotonic_us", known(job->ioctl_us),
		"queued_monotonic_us", (json_int_t)job->queued_us,
		"scheduled_monotonic_us", (json_int_t)job->scheduled_us,
		"start_monotonic_us", (json_int_t)job->start_us,
		"end_monotonic_us", (json_int_t)job->end_us,
		"queued_ms", value_number((double)(job->start_us - job->queued_us) / 1000),
		"running_ms", value_number((double)(job->end_us - job->start_us) / 1000),
		"depends_on", known(job->depends_on));
	/* clang-format on */
}

json_t *run_vblank_json(const struct run_vblank *vblank)
{
	const struct run_queue *queue = &vblank->queue;

	/* clang-format off */
	return json_pack("{so so so so sI so so so}",
		"kind", value_text(queue->kind),
		"gpu", value_text(queue->gpu),
		"crtc", known(queue->crtc),
		"sequence", known(vblank->sequence),
		"time_monotonic_us", (json_int_t)vblank->time_us,
		"pid", known(queue->pid),
		"process", value_text(queue->process),
		"requested_monotonic_us", known(vblank->requested_us));
	/* clang-format on */
}

/* A line that is being put together. Its rows have whole ids and times until it is written. */
struct pending_line {
	FILE *file;
	bool has_jobs;
	int64_t from_us, to_us;
	size_t queue_count, row_count, unwritten;
	struct run_queue queues[LINE_QUEUES_MAX];
	int64_t rows[LINE_ROWS_MAX][ROW_COLUMNS];
};

static void write_queues(const struct pending_line *line)
{
	for (size_t i = 0; i < line->queue_count; i++) {
		json_auto_t *shared = json_object();

		for (const struct json_field *field = queue_fields + 1; field->type; field++) {
			json_t *value = json_object_get(line->queues[i].json, field->key);

			if (value && !json_is_null(value))
				json_object_set(shared, field->key, value);
		}
		fputs(i > 0 ? "," : "", line->file);
		json_dumpf(shared, line->file, JSON_ONE_LINE);
	}
}

static void write_row(FILE *file, const int64_t row[static ROW_COLUMNS])
{
	size_t count = ROW_COLUMNS;

	while (row[count - 1] == NO_NUMBER)
		count--;
	for (size_t i = 0; i < count; i++) {
		if (i > 0)
			putc(',', file);
		if (row[i] != NO_NUMBER)
			fprintf(file, "%" PRId64, row[i]);
	}
}

static void write_line(struct pending_line *line)
{
	size_t time = line->has_jobs ? JOB_END_STEP : VBLANK_TIME_STEP;

	if (line->row_count == 0)
		return;
	for (size_t i = line->row_count - 1; i > 0; i--) {
		line->rows[i][time] -= line->rows[i - 1][time];
		if (line->has_jobs)
			line->rows[i][JOB_ID_STEP] -= line->rows[i - 1][JOB_ID_STEP];
	}
	line->rows[0][time] -= line->from_us;
	fprintf(line->file, "%s {\"from_us\":%" PRId64 ",\"to_us\":%" PRId64 ",\"queues\":[",
		line->has_jobs ? JOBS_KEYWORD : VBLANKS_KEYWORD, line->from_us, line->to_us);
	write_queues(line);
	fputs("]" ROWS_KEY, line->file);
	for (size_t i = 0; i < line->row_count; i++) {
		fputs(i > 0 ? ";" : "", line->file);
		write_row(line->file, line->rows[i]);
	}
	fputs("\"}\n", line->file);
	line->queue_count = line->row_count = 0;
}

static bool are_alike(const struct run_queue *a, const struct run_queue *b)
{
	return a->pid == b->pid && a->tid == b->tid && a->crtc == b->crtc &&
	       strcmp(a->ring, b->ring) == 0 && strcmp(a->gpu, b->gpu) == 0 &&
	       strcmp(a->kind, b->kind) == 0 && strcmp(a->ioctl, b->ioctl) == 0 &&
	       strcmp(a->process, b->process) == 0;
}

/* Returns a row that has only its queue. */
static int64_t *add_row(struct pending_line *line, const json_t *event, int64_t from_us,
			int64_t to_us)
{
	struct run_queue queue = { 0 };
	size_t place = 0;
	int64_t *row;

	if (line->row_count == LINE_ROWS_MAX || line->queue_count == LINE_QUEUES_MAX)
		write_line(line);
	fields_decode(queue_fields, event, &queue);
	while (place < line->queue_count && !are_alike(&line->queues[place], &queue))
		place++;
	if (place == line->queue_count)
		line->queues[line->queue_count++] = queue;
	line->from_us = line->row_count ? MIN(line->from_us, from_us) : from_us;
	line->to_us = line->row_count ? MAX(line->to_us, to_us) : to_us;
	row = line->rows[line->row_count++];
	for (size_t i = 0; i < ROW_COLUMNS; i++)
		row[i] = i == JOB_QUEUE ? (int64_t)place : NO_NUMBER;
	return row;
}

static int64_t number_at(const json_t *event, const char *key)
{
	return bounded_integer(json_object_get(event, key), NUMBER_MAX / 2);
}

/* Whether an event that ended then belongs in the recording. */
static bool is_due(const struct gpu_line_writer *writer, struct pending_line *line, int64_t end_us)
{
	line->unwritten += end_us < 0;
	return end_us >= 0 && (!writer->until_us || (uint64_t)end_us <= writer->until_us);
}

/* A time that is unknown, or later than the one that follows it, becomes that one. */
static int64_t time_before(const json_t *job, const char *key, int64_t next_us)
{
	int64_t time_us = number_at(job, key);

	return time_us < 0 ? next_us : MIN(time_us, next_us);
}

static void add_job(struct gpu_line_writer *writer, struct pending_line *line, const json_t *job)
{
	int64_t id = number_at(job, "id"), dependency = number_at(job, "depends_on");
	int64_t end_us = id < 0 ? -1 : number_at(job, "end_monotonic_us");
	int64_t start_us = time_before(job, "start_monotonic_us", end_us);
	int64_t scheduled_us = time_before(job, "scheduled_monotonic_us", start_us);
	int64_t queued_us = time_before(job, "queued_monotonic_us", scheduled_us);
	int64_t ioctl_us = MIN(number_at(job, "ioctl_monotonic_us"), queued_us), *row;

	if (!is_due(writer, line, end_us))
		return;
	/* A job that is newer than all before it has an old id only if the daemon has restarted. */
	if (queued_us > writer->latest_end_us && id + writer->id_offset <= writer->highest_id &&
	    writer->latest_end_us)
		writer->id_offset = MIN(writer->highest_id + 1, NUMBER_MAX / 2);
	writer->highest_id = MAX(writer->highest_id, id + writer->id_offset);
	writer->latest_end_us = MAX(writer->latest_end_us, end_us);
	row = add_row(line, job, ioctl_us >= 0 ? ioctl_us : queued_us, end_us);
	row[JOB_ID_STEP] = id + writer->id_offset;
	row[JOB_END_STEP] = end_us;
	row[JOB_RUNNING] = end_us - start_us;
	row[JOB_IN_HARDWARE_QUEUE] = start_us - scheduled_us;
	row[JOB_IN_SCHEDULER] = scheduled_us - queued_us;
	row[JOB_IN_IOCTL] = ioctl_us >= 0 ? queued_us - ioctl_us : NO_NUMBER;
	row[JOB_DEPENDENCY] = dependency >= 0 ? id - dependency : NO_NUMBER;
}

static void add_vblank(struct gpu_line_writer *writer, struct pending_line *line,
		       const json_t *vblank)
{
	int64_t time_us = number_at(vblank, "time_monotonic_us"), *row;
	int64_t sequence = number_at(vblank, "sequence");
	int64_t requested_us = MIN(number_at(vblank, "requested_monotonic_us"), time_us);

	if (!is_due(writer, line, time_us))
		return;
	row = add_row(line, vblank, time_us, time_us);
	row[VBLANK_TIME_STEP] = time_us;
	row[VBLANK_SEQUENCE] = sequence >= 0 ? sequence : NO_NUMBER;
	row[VBLANK_PENDING] = requested_us >= 0 ? time_us - requested_us : NO_NUMBER;
}

size_t gpu_lines_write(struct gpu_line_writer *writer, const json_t *events, bool are_jobs,
		       FILE *file)
{
	_cleanup_free_ struct pending_line *line = malloc(sizeof(*line));

	if (!line)
		return json_array_size(events);
	line->file = file;
	line->has_jobs = are_jobs;
	line->queue_count = line->row_count = line->unwritten = 0;
	FOR_EACH_JSON(event, events)
		(are_jobs ? add_job : add_vblank)(writer, line, event);
	write_line(line);
	return line->unwritten;
}

/* Moves past a whole number, which can be negative, or gives NO_NUMBER if there is none. */
static bool parse_number(const char **text, int64_t *ret)
{
	bool is_negative = **text == '-';
	const char *first = *text + is_negative, *c = first;
	int64_t number = 0;

	for (; *c >= '0' && *c <= '9' && number <= NUMBER_MAX; c++)
		number = 10 * number + (*c - '0');
	*ret = c == first ? NO_NUMBER : is_negative ? -number : number;
	*text = c;
	return number <= NUMBER_MAX && !(is_negative && c == first);
}

/* Moves past a row and its ';'. Later versions may have more columns. */
static bool parse_row(const char **text, int64_t ret[static ROW_COLUMNS])
{
	for (size_t i = 0; i < ROW_COLUMNS; i++) {
		if (!parse_number(text, &ret[i]) || !strchr(",;", **text))
			return false;
		*text += **text == ',';
	}
	*text += strcspn(*text, ";");
	*text += **text == ';';
	return true;
}

/* Moves a running id or time on. It stays from 0 to NUMBER_MAX. */
static bool step(int64_t *number, int64_t by)
{
	if (by == NO_NUMBER || *number + by < 0 || *number + by > NUMBER_MAX)
		return false;
	*number += by;
	return true;
}

/* The time that lies a span before another, or -1 if the span is absent or there is no such time.
 */
static int64_t earlier(int64_t time_us, int64_t span_us)
{
	return span_us >= 0 && span_us <= time_us ? time_us - span_us : -1;
}

/* `job` holds the one before it. */
static bool decode_job(const int64_t row[static ROW_COLUMNS], struct run_job *job)
{
	if (!step(&job->id, row[JOB_ID_STEP]) || !step(&job->end_us, row[JOB_END_STEP]))
		return false;
	job->start_us = earlier(job->end_us, row[JOB_RUNNING]);
	job->scheduled_us = earlier(job->start_us, row[JOB_IN_HARDWARE_QUEUE]);
	job->queued_us = earlier(job->scheduled_us, row[JOB_IN_SCHEDULER]);
	job->ioctl_us = earlier(job->queued_us, row[JOB_IN_IOCTL]);
	job->depends_on =
		row[JOB_DEPENDENCY] == NO_NUMBER ? -1 : MAX(job->id - row[JOB_DEPENDENCY], -1);
	return job->queued_us >= 0;
}

static bool decode_vblank(const int64_t row[static ROW_COLUMNS], struct run_vblank *vblank)
{
	if (!step(&vblank->time_us, row[VBLANK_TIME_STEP]))
		return false;
	vblank->sequence = MAX(row[VBLANK_SEQUENCE], -1);
	vblank->requested_us = earlier(vblank->time_us, row[VBLANK_PENDING]);
	return true;
}

static bool touches(const struct gpu_event_visitor *visitor, int64_t from_us, int64_t to_us)
{
	return !visitor->has_span || (to_us >= visitor->from_us && from_us <= visitor->to_us);
}

static int visit_rows(const json_t *line, bool has_jobs, const struct gpu_event_visitor *visitor,
		      void *userdata)
{
	const json_t *list = json_object_get(line, "queues");
	const char *text = api_text(line, "rows", NULL);
	int64_t from_us = number_at(line, "from_us"), row[ROW_COLUMNS];
	struct run_queue queues[LINE_QUEUES_MAX] = { 0 };
	struct run_job job = { .end_us = from_us };
	struct run_vblank vblank = { .time_us = from_us };
	int count = 0, r = 0;

	if (!text || from_us < 0 || json_array_size(list) > LINE_QUEUES_MAX)
		return -EBADMSG;
	FOR_EACH_JSON(queue, list)
		fields_decode(queue_fields, queue, &queues[queue_index]);
	for (; *text && r >= 0; count++) {
		if (!parse_row(&text, row) || (uint64_t)row[JOB_QUEUE] >= json_array_size(list) ||
		    !(has_jobs ? decode_job(row, &job) : decode_vblank(row, &vblank)))
			return -EBADMSG;
		job.queue = vblank.queue = queues[row[JOB_QUEUE]];
		if (has_jobs && touches(visitor, run_job_begin_us(&job), job.end_us))
			r = visitor->job ? visitor->job(userdata, &job) : 0;
		if (!has_jobs && touches(visitor, vblank.time_us, vblank.time_us))
			r = visitor->vblank ? visitor->vblank(userdata, &vblank) : 0;
	}
	return r < 0 ? r : count;
}

/* Counts a line's rows without parsing it. Returns -1 unless it is laid out as write_line() does.
 */
static int skim(const char *text, int64_t *ret_from_us, int64_t *ret_to_us)
{
	const char *rows;
	int count = 1;

	if (!(text = text_after(text, "{\"from_us\":")) || !parse_number(&text, ret_from_us) ||
	    !(text = text_after(text, ",\"to_us\":")) || !parse_number(&text, ret_to_us) ||
	    !(rows = strstr(text, "]" ROWS_KEY)))
		return -1;
	rows += strlen("]" ROWS_KEY);
	if (*rows == '"' || strcmp(rows + strspn(rows, DIGITS ",;-"), "\"}") != 0)
		return -1;
	while ((rows = strchr(rows + 1, ';')))
		count++;
	return count;
}

int gpu_line_read(const char *text, bool has_jobs, const struct gpu_event_visitor *visitor,
		  void *userdata)
{
	bool is_wanted = has_jobs ? visitor->job != NULL : visitor->vblank != NULL;
	json_auto_t *line = NULL;
	int64_t from_us, to_us;
	int count = skim(text, &from_us, &to_us);

	if (count >= 0 && !(is_wanted && touches(visitor, from_us, to_us)))
		return count;
	line = json_loads(text, 0, NULL);
	return visit_rows(line, has_jobs, visitor, userdata);
}
