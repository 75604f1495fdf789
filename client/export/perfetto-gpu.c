/*
 * Writes the GPUs' tracks of a Perfetto trace. A recording has its jobs in the order of their ends,
 * so they are gathered and sorted before they are laid out.
 */
#include "client/export/perfetto-gpu.h"

#include <inttypes.h>
#include <string.h>

#include "client/export/trace-events.h"
#include "client/notes.h"
#include "common/util/json-number.h"
#include "common/util/text.h"

#define HITCH_MARGIN_US 500000
/* Beyond these, a job is drawn from where a lane is free, and a GPU or a CRTC has no name. */
#define LANES_MAX 64
#define NAMED_TRACKS_MAX 4096
#define NAME_SIZE 200

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

struct trace_point {
	int64_t pid, tid, time_us;
};

struct traced_job {
	struct run_job job;
	struct trace_point slice; /* where it begins */
};

void gpu_tracks_done(struct gpu_tracks *self)
{
	for (size_t i = 0; i < self->job_count; i++)
		json_decref(self->jobs[i].job.queue.json);
	free(self->jobs);
	free(self->hitches.at);
	free(self->stalls.at);
	free(self->flip_ends_us);
	json_decref(self->tracks);
}

static void add_span(struct gpu_tracks *self, struct trace_spans *spans, struct trace_span span)
{
	if (ARRAY_GROW(spans->at, spans->capacity, spans->count + 1) < 0)
		self->lacks_memory = true;
	else
		spans->at[spans->count++] = span;
}

void gpu_tracks_note_hitch(struct gpu_tracks *self, int64_t start_us, int64_t end_us)
{
	if (self->file->job_count > TRACE_JOBS_MAX)
		add_span(self, &self->hitches,
			 (struct trace_span){ 0, start_us - HITCH_MARGIN_US,
					      end_us + HITCH_MARGIN_US });
}

void gpu_tracks_note_stall(struct gpu_tracks *self, int64_t tid, int64_t start_us, int64_t end_us)
{
	if (self->file->job_count > 0)
		add_span(self, &self->stalls, (struct trace_span){ tid, start_us, end_us });
}

static int by_thread_and_start(const void *left, const void *right)
{
	const struct trace_span *a = left, *b = right;

	return a->tid != b->tid             ? COMPARE(a->tid, b->tid)
	       : a->start_us != b->start_us ? COMPARE(a->start_us, b->start_us)
					    : COMPARE(a->end_us, b->end_us);
}

/* Sorts them, and moves each end on to the latest so far, so that the ends are sorted too. */
static void sort_spans(struct trace_spans *spans)
{
	if (spans->count > 0)
		qsort(spans->at, spans->count, sizeof(*spans->at), by_thread_and_start);
	for (size_t i = 1; i < spans->count; i++)
		if (spans->at[i].tid == spans->at[i - 1].tid)
			spans->at[i].end_us = MAX(spans->at[i].end_us, spans->at[i - 1].end_us);
}

/* The thread's first span that ends after this time, or NULL. */
static const struct trace_span *span_after(const struct trace_spans *spans, int64_t tid,
					   int64_t time_us)
{
	size_t low = 0, high = spans->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct trace_span *span = &spans->at[middle];

		if (span->tid < tid || (span->tid == tid && span->end_us <= time_us))
			low = middle + 1;
		else
			high = middle;
	}
	return low < spans->count && spans->at[low].tid == tid ? &spans->at[low] : NULL;
}

static int take_job(void *userdata, const struct run_job *job)
{
	struct gpu_tracks *self = userdata;
	const struct trace_span *hitch = span_after(&self->hitches, 0, job->queued_us);

	if ((hitch && hitch->start_us <= job->end_us) != self->takes_near ||
	    self->job_count == TRACE_JOBS_MAX)
		return 0;
	if (ARRAY_GROW(self->jobs, self->job_capacity, self->job_count + 1) < 0)
		return -ENOMEM;
	json_incref(job->queue.json);
	self->jobs[self->job_count++] = (struct traced_job){ .job = *job };
	return 0;
}

/* The place of the track with this name, under a GPU's pid or with 0 as a pid of its own. */
static int64_t find_track(struct gpu_tracks *self, int64_t pid, const char *name)
{
	int64_t place = (int64_t)json_object_size(self->tracks);
	char key[NAME_SIZE + 32];
	const json_t *found;

	snprintf(key, sizeof(key), "%" PRId64 " %s", pid, name);
	found = json_object_get(self->tracks, key);
	if (found || place == NAMED_TRACKS_MAX)
		return found ? json_integer_value(found) : place;
	json_object_set_new(self->tracks, key, json_integer(place));
	trace_name(self->out, pid ? pid : FIRST_GPU_TRACK + place,
		   pid ? FIRST_GPU_TRACK + place : 0, name);
	return place;
}

static int64_t gpu_pid(struct gpu_tracks *self, const char *gpu)
{
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), "GPU %s", gpu);
	text_make_valid(name);
	return FIRST_GPU_TRACK + find_track(self, 0, name);
}

static const char *owner_of(const struct run_queue *queue)
{
	return *queue->process ? queue->process : "unknown process";
}

/* Writes an event up to its last key, for the caller to add to and close. */
static void open_event(FILE *out, char phase, const char *category, const char *name,
		       struct trace_point at)
{
	json_auto_t *text = json_string(name);

	fprintf(out,
		",\n{\"ph\":\"%c\",\"cat\":\"%s\",\"pid\":%" PRId64 ",\"tid\":%" PRId64
		",\"ts\":%" PRId64 ",\"name\":",
		phase, category, at.pid, at.tid, at.time_us);
	if (json_dumpf(text, out, JSON_ONE_LINE) < 0)
		fputs("\"?\"", out);
}

static void write_known(FILE *out, const char *key, int64_t number)
{
	if (number >= 0)
		fprintf(out, ",\"%s\":%" PRId64, key, number);
}

/* A flip with a known request is a slice from then on. Any other event is an instant. */
static int write_vblank(void *userdata, const struct run_vblank *vblank)
{
	struct gpu_tracks *self = userdata;
	const struct run_queue *queue = &vblank->queue;
	bool is_flip = strcmp(queue->kind, "flip") == 0, is_slice = vblank->requested_us >= 0;
	const char *kind = is_flip ? "flip" : "vblank";
	struct trace_point at = { gpu_pid(self, queue->gpu), 0, vblank->time_us };
	char name[NAME_SIZE];
	int64_t place;

	snprintf(name, sizeof(name), "%s of CRTC %" PRId64, is_flip ? "Flips" : "Vblanks",
		 queue->crtc);
	place = find_track(self, at.pid, name);
	at.tid = FIRST_GPU_TRACK + place;
	if (is_slice)
		at.time_us = MAX(vblank->requested_us, self->flip_ends_us[place]);
	self->flip_ends_us[place] =
		MAX(MAX(vblank->time_us, at.time_us), self->flip_ends_us[place]);
	open_event(self->out, is_slice ? 'X' : 'i', kind, *queue->process ? queue->process : kind,
		   at);
	write_known(self->out, "dur", is_slice ? self->flip_ends_us[place] - at.time_us : -1);
	fprintf(self->out, ",\"args\":{\"crtc\":%" PRId64, queue->crtc);
	write_known(self->out, "sequence", vblank->sequence);
	write_known(self->out, "pid", queue->pid);
	fputs("}}", self->out);
	return 0;
}

/* Jobs wait side by side, so these are async slices. The viewer makes a track of each name. */
static void write_time_in_queue(FILE *out, const struct traced_job *traced, size_t id)
{
	const struct run_job *job = &traced->job;
	struct trace_point at = traced->slice;
	char name[NAME_SIZE];

	if (job->start_us == job->queued_us)
		return;
	snprintf(name, sizeof(name), "%s queued on %s", owner_of(&job->queue), job->queue.ring);
	text_make_valid(name);
	at.time_us = job->queued_us;
	open_event(out, 'b', "queue", name, at);
	fprintf(out, ",\"id\":%zu,\"args\":{\"job\":%" PRId64 "}}", id, job->id);
	at.time_us = job->start_us;
	open_event(out, 'e', "queue", name, at);
	fprintf(out, ",\"id\":%zu}", id);
}

static void write_job(FILE *out, const struct traced_job *traced, int64_t end_us)
{
	const struct run_job *job = &traced->job;
	bool is_move = strcmp(job->queue.kind, "memory_move") == 0;

	open_event(out, 'X', is_move ? "memory_move" : "job", owner_of(&job->queue), traced->slice);
	fprintf(out,
		",\"dur\":%" PRId64 ",\"args\":{\"job\":%" PRId64
		",\"queued_ms\":%.3f,\"in_scheduler_ms\":%.3f,\"running_ms\":%.3f",
		end_us - traced->slice.time_us, job->id,
		(double)(job->start_us - job->queued_us) / 1000,
		(double)(job->scheduled_us - job->queued_us) / 1000,
		(double)(job->end_us - job->start_us) / 1000);
	write_known(out, "pid", job->queue.pid);
	write_known(out, "depends_on", job->depends_on);
	fputs("}}", out);
}

static int compare_rings(const struct traced_job *a, const struct traced_job *b)
{
	int order = strcmp(a->job.queue.gpu, b->job.queue.gpu);

	return order ? order : strcmp(a->job.queue.ring, b->job.queue.ring);
}

static int by_ring_and_start(const void *left, const void *right)
{
	const struct traced_job *a = left, *b = right;
	int order = compare_rings(a, b);

	return order                                ? order
	       : a->job.start_us != b->job.start_us ? COMPARE(a->job.start_us, b->job.start_us)
						    : COMPARE(a->job.end_us, b->job.end_us);
}

/* One of a ring's tracks. It has several where its firmware runs jobs side by side. */
struct lane {
	int64_t tid, job_end_us, slice_end_us;
};

/* The first lane that is free, or else a new one, or else the one that is free soonest. */
static size_t choose_lane(const struct lane *lanes, size_t count, int64_t start_us)
{
	size_t soonest = 0;

	for (size_t i = 0; i < count; i++) {
		if (lanes[i].job_end_us <= start_us)
			return i;
		if (lanes[i].job_end_us < lanes[soonest].job_end_us)
			soonest = i;
	}
	return count < LANES_MAX ? count : soonest;
}

static struct lane open_lane(struct gpu_tracks *self, int64_t pid, const char *ring, size_t place)
{
	struct lane lane = { .tid = FIRST_GPU_TRACK + NAMED_TRACKS_MAX + ++self->lane_count };
	char name[NAME_SIZE];

	snprintf(name, sizeof(name), place ? "Ring %.150s, lane %zu" : "Ring %.150s", ring,
		 place + 1);
	text_make_valid(name);
	trace_name(self->out, pid, lane.tid, name);
	return lane;
}

/* An arrow finds its slice by the time at which that begins, so no slice may be empty. */
static void write_rings(struct gpu_tracks *self)
{
	struct lane lanes[LANES_MAX];
	size_t count = 0;
	int64_t pid = 0;

	qsort(self->jobs, self->job_count, sizeof(*self->jobs), by_ring_and_start);
	for (size_t i = 0; i < self->job_count; i++) {
		struct traced_job *traced = &self->jobs[i];
		const struct run_job *job = &traced->job;
		struct lane *lane;

		if (i == 0 || compare_rings(traced - 1, traced) != 0) {
			pid = gpu_pid(self, job->queue.gpu);
			count = 0;
		}
		lane = &lanes[choose_lane(lanes, count, job->start_us)];
		if (lane == &lanes[count])
			*lane = open_lane(self, pid, job->queue.ring, count++);
		traced->slice = (struct trace_point){ pid, lane->tid,
						      MAX(job->start_us, lane->slice_end_us) };
		lane->job_end_us = MAX(job->end_us, lane->job_end_us);
		lane->slice_end_us = MAX(job->end_us, traced->slice.time_us + 1);
		write_job(self->out, traced, lane->slice_end_us);
		write_time_in_queue(self->out, traced, i + 1);
	}
}

/* Each end binds to the slice that was begun last on its track, so the slices are written first. */
static void write_arrow(FILE *out, const char *kind, size_t id, struct trace_point from,
			struct trace_point to)
{
	open_event(out, 's', kind, kind, from);
	fprintf(out, ",\"id\":%zu}", id);
	open_event(out, 'f', kind, kind, to);
	fprintf(out, ",\"id\":%zu,\"bp\":\"e\"}", id);
}

static int by_id(const void *left, const void *right)
{
	const struct traced_job *a = left, *b = right;

	return COMPARE(a->job.id, b->job.id);
}

static void write_dependencies(struct gpu_tracks *self)
{
	qsort(self->jobs, self->job_count, sizeof(*self->jobs), by_id);
	for (size_t i = 0; i < self->job_count; i++) {
		const struct traced_job *traced = &self->jobs[i];
		const struct traced_job key = { .job.id = traced->job.depends_on };
		const struct traced_job *first =
			bsearch(&key, self->jobs, self->job_count, sizeof(key), by_id);

		if (first && first != traced && first->slice.time_us <= traced->slice.time_us)
			write_arrow(self->out, "dependency", i + 1, first->slice, traced->slice);
	}
}

static int by_ioctl(const void *left, const void *right)
{
	const struct run_job *a = &((const struct traced_job *)left)->job;
	const struct run_job *b = &((const struct traced_job *)right)->job;

	return a->queue.tid != b->queue.tid ? COMPARE(a->queue.tid, b->queue.tid)
					    : COMPARE(a->ioctl_us, b->ioctl_us);
}

/* A process that has only jobs in the recording has no name in the trace yet. */
static void name_process(struct gpu_tracks *self, const struct run_queue *queue)
{
	if (!run_file_process(self->file, queue->pid))
		trace_name(self->out, trace_pid(queue->pid), 0, owner_of(queue));
}

/*
 * Writes the ioctl that queued the jobs from `first` to before `end`. Its slice ends at the last
 * queueing, or sooner where it would otherwise cross an end of a stall or reach the next ioctl.
 */
static void write_ioctl(struct gpu_tracks *self, size_t first, size_t end)
{
	const struct run_job *job = &self->jobs[first].job;
	struct trace_point at = { trace_pid(job->queue.pid), job->queue.tid, job->ioctl_us };
	const struct trace_span *stall = span_after(&self->stalls, at.tid, at.time_us);
	int64_t end_us = at.time_us + 1;

	for (size_t i = first; i < end; i++)
		end_us = MAX(end_us, self->jobs[i].job.queued_us);
	if (stall)
		end_us =
			MIN(end_us, stall->start_us > at.time_us ? stall->start_us : stall->end_us);
	if (end < self->job_count && self->jobs[end].job.queue.tid == at.tid)
		end_us = MIN(end_us, self->jobs[end].job.ioctl_us);
	open_event(self->out, 'X', "submit", *job->queue.ioctl ? job->queue.ioctl : "submit", at);
	fprintf(self->out, ",\"dur\":%" PRId64 "}", end_us - at.time_us);
	for (size_t i = first; i < end; i++)
		write_arrow(self->out, "submit", i + 1, at, self->jobs[i].slice);
}

static void write_ioctls(struct gpu_tracks *self)
{
	int64_t last_pid = -1;

	qsort(self->jobs, self->job_count, sizeof(*self->jobs), by_ioctl);
	for (size_t first = 0, end; first < self->job_count; first = end) {
		const struct run_job *job = &self->jobs[first].job;
		const struct run_queue *queue = &job->queue;

		end = first + 1;
		while (end < self->job_count && by_ioctl(&self->jobs[first], &self->jobs[end]) == 0)
			end++;
		if (job->ioctl_us < 0 || queue->pid <= 0 || queue->tid <= 0 ||
		    queue->tid >= TID_MAX || (self->only_pid >= 0 && queue->pid != self->only_pid))
			continue;
		if (queue->pid != last_pid)
			name_process(self, queue);
		last_pid = queue->pid;
		write_ioctl(self, first, end);
	}
}

int gpu_tracks_write(struct gpu_tracks *self, struct client_error *error)
{
	struct run_file *file = self->file;
	struct run_visitor visitor = { self, .gpu.job = take_job };
	int r = 0;

	if (file->job_count == 0 && file->vblank_count == 0)
		return 0;
	self->tracks = json_object();
	self->flip_ends_us = calloc(NAMED_TRACKS_MAX + 1, sizeof(*self->flip_ends_us));
	if (self->lacks_memory || !self->tracks || !self->flip_ends_us)
		return fail_to_fit(error, file->lines.path);
	sort_spans(&self->hitches);
	sort_spans(&self->stalls);
	self->takes_near = self->hitches.count > 0;
	if (self->takes_near)
		r = run_file_read(file, &visitor, error);
	self->takes_near = false;
	visitor.gpu.vblank = write_vblank;
	r = r < 0 ? r : run_file_read(file, &visitor, error);
	if (r < 0 || self->job_count == 0)
		return r;
	if (file->job_count > TRACE_JOBS_MAX)
		notes_add(file->notes,
			  "the trace has %d of the %" PRIu64
			  " GPU jobs: those around its hitches, and then the earliest",
			  TRACE_JOBS_MAX, file->job_count);
	write_rings(self);
	write_dependencies(self);
	write_ioctls(self);
	return 0;
}
