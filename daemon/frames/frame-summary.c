/* Computes a process's frame metrics from its ring of frames. */
#include "daemon/frames/frame-summary.h"

#include <string.h>

#include "analysis/frame-stats.h"
#include "common/util/text.h"
#include "daemon/frames/renderer-gpu.h"
#include "daemon/store/windows.h"

#define RATE_SPAN_MIN_NS NS_PER_S
#define LOWS_SPAN_NS (10 * NS_PER_S)
#define LOWS_FRAMES_MAX 8192
/* A process's last frames can arrive this long after its exit was noticed. */
#define CLOSE_DELAY_NS (10 * NS_PER_S)

struct window_sums {
	uint64_t frames, timed, time_ns, swap_ns;
};

/* The frame before a position, unless the ring ends there or the frame is too old. */
static const struct frame *frame_before(const struct ring *frames, uint64_t at, uint64_t since_ns)
{
	const struct frame *frame = at > frames->begin ? ring_at(frames, at - 1) : NULL;

	return frame && frame->end_ns > since_ns ? frame : NULL;
}

/* Returns the window with most frames since a time, or the last to draw if none has any. */
static size_t sum_windows(const struct process *process, uint64_t since_ns,
			  struct window_sums sums[static SHIM_WINDOWS_MAX])
{
	const struct window *entries = process->drawing.windows->entries;
	const struct frame *frame;
	size_t count = process->drawing.windows->count, best = 0;

	for (uint64_t at = process->rings.frames.end;
	     (frame = frame_before(&process->rings.frames, at, since_ns)); at--) {
		size_t i = 0;

		while (i < count && entries[i].id != frame->window)
			i++;
		if (i == count)
			continue;
		sums[i].frames++;
		if (frame->start_ns) {
			sums[i].timed++;
			sums[i].time_ns += frame_time_ns(frame);
			sums[i].swap_ns += frame->end_ns - frame->swap_ns;
		}
	}
	for (size_t i = 1; i < count; i++)
		if (sums[i].frames > sums[best].frames ||
		    (sums[best].frames == 0 && entries[i].end_ns > entries[best].end_ns))
			best = i;
	return best;
}

static void set_spread(struct process *process, uint64_t since_ns)
{
	static uint64_t times_ns[LOWS_FRAMES_MAX];
	double *values = process->summary.sample.values;
	const struct frame *frame;
	struct frame_stats stats;
	size_t count = 0;

	for (uint64_t at = process->rings.frames.end;
	     count < LOWS_FRAMES_MAX &&
	     (frame = frame_before(&process->rings.frames, at, since_ns));
	     at--)
		if (frame->window == process->summary.sample.window && frame->start_ns)
			times_ns[count++] = frame_time_ns(frame);
	stats = frame_stats_compute(times_ns, count);
	values[FRAME_P50] = stats.p50_ms;
	values[FRAME_P95] = stats.p95_ms;
	values[FRAME_P99] = stats.p99_ms;
	values[FRAME_MAX] = stats.max_ms;
	values[FRAME_LOW_1] = stats.low_1_fps;
	values[FRAME_LOW_0_1] = stats.low_0_1_fps;
	values[FRAME_SAMPLES] = (double)count;
}

/* A window's first frame holds the program's set-up, and is left out as it is from the times. */
static void set_means(struct process *process, uint64_t since_ns)
{
	struct frame_sample *sample = &process->summary.sample;
	double sums[FRAME_WORK_VALUES] = { 0 }, counts[FRAME_WORK_VALUES] = { 0 };
	const double *pipeline = sample->per_frame + PER_FRAME_PIPELINE;
	const struct frame *frame;

	sample->has_timer_queries = false;
	for (uint64_t at = process->rings.frames.end;
	     (frame = frame_before(&process->rings.frames, at, since_ns)); at--) {
		const struct frame_work *work = frame_work(process, frame);
		double values[FRAME_WORK_VALUES];

		if (frame->window != sample->window || !frame->start_ns ||
		    (!work && !frame->has_job_time && api_of(frame->call) != API_VULKAN))
			continue;
		frame_work_values(frame, work, values);
		/* Queries and jobs measure different things, so a mean has only one kind. */
		if (frame_work_is_timed(work) && !sample->has_timer_queries)
			sums[FRAME_WORK_GPU_TIME] = counts[FRAME_WORK_GPU_TIME] = 0;
		sample->has_timer_queries |= frame_work_is_timed(work);
		if (sample->has_timer_queries && !frame_work_is_timed(work))
			values[FRAME_WORK_GPU_TIME] = NAN;
		for (size_t i = 0; i < FRAME_WORK_VALUES; i++) {
			sums[i] += isnan(values[i]) ? 0 : values[i];
			counts[i] += !isnan(values[i]);
		}
	}
	for (size_t i = 0; i < FRAME_WORK_VALUES; i++)
		sums[i] = counts[i] > 0 ? sums[i] / counts[i] : NAN;
	memcpy(sample->per_frame, sums, sizeof(sample->per_frame));
	sample->values[FRAME_GPU_TIME] = sums[FRAME_WORK_GPU_TIME];
	sample->values[FRAME_VERTEX_RATE] = pipeline[PIPELINE_VERTICES] * sample->values[FRAME_FPS];
	sample->values[FRAME_PRIMITIVE_RATE] =
		pipeline[PIPELINE_PRIMITIVES] * sample->values[FRAME_FPS];
	sample->values[FRAME_VERTICES_PER_PRIMITIVE] =
		pipeline[PIPELINE_PRIMITIVES] > 0
			? pipeline[PIPELINE_VERTICES] / pipeline[PIPELINE_PRIMITIVES]
			: NAN;
}

static void set_renderer(const struct store *store, struct process *process,
			 const struct window *window)
{
	struct shim_key name = { window->name.instance, window->renderer };
	struct frame_sample *sample = &process->summary.sample;
	const struct gpu *gpu;

	sample->has_renderer = false;
	sample->renderer = (struct shim_renderer){ 0 };
	for (size_t i = 0; name.number && i < SHIM_RENDERERS_MAX; i++) {
		if (shim_key_equal(process->drawing.windows->renderers[i].name, name)) {
			sample->renderer = process->drawing.windows->renderers[i].about;
			sample->has_renderer = true;
		}
	}
	gpu = renderer_gpu(store, process, &sample->renderer);
	/* One that has exited holds no GPU, but drew with the same as before. */
	if (gpu || !process->last_sample)
		text_copy(sample->gpu, sizeof(sample->gpu), gpu ? gpu->info.id : "");
}

static struct window_sample sample_window(const struct window *window,
					  const struct window_sums *sums)
{
	struct window_sample sample = { .id = window->id };

	sample.values[WINDOW_COUNT] = (double)window->number;
	/* One that has stopped drawing has a known rate, 0, but no frame time. */
	sample.values[WINDOW_FPS] = sums->frames ? frame_rate(sums->timed, sums->time_ns) : 0;
	sample.values[WINDOW_FRAME_TIME] =
		sums->timed ? ns_to_ms(sums->time_ns / sums->timed) : NAN;
	return sample;
}

void frames_sample(const struct store *store, struct process *process, uint64_t now_ns)
{
	uint64_t span_ns = MAX(store->interval_ms * NS_PER_MS, RATE_SPAN_MIN_NS);
	struct frame_sample *sample = &process->summary.sample;
	struct window_sums sums[SHIM_WINDOWS_MAX] = { 0 };
	const struct windows *windows = process->drawing.windows;
	double *values = sample->values;
	struct window_sample busiest;
	size_t best;

	sample->window = 0;
	if (!windows || !windows->swaps)
		return;
	best = sum_windows(process, SUB_OR_ZERO(now_ns, span_ns), sums);
	busiest = sample_window(&windows->entries[best], &sums[best]);
	sample->window = busiest.id;
	sample->call = windows->entries[best].call;
	sample->marks = windows->entries[best].marks;
	sample->is_probed = !process->shim.has_connected;
	sample->window_count = 0;
	for (size_t i = 0; i < windows->count; i++)
		if (sums[i].frames > 0 || i == best)
			sample->windows[sample->window_count++] =
				sample_window(&windows->entries[i], &sums[i]);

	values[FRAME_COUNT] = busiest.values[WINDOW_COUNT];
	values[FRAME_FPS] = busiest.values[WINDOW_FPS];
	values[FRAME_TIME] = busiest.values[WINDOW_FRAME_TIME];
	values[FRAME_SWAP_TIME] = sums[best].timed && !sample->is_probed && IS_SWAP(sample->call)
					  ? ns_to_ms(sums[best].swap_ns / sums[best].timed)
					  : NAN;
	values[FRAME_ALL_WINDOWS] = (double)windows->swaps;
	values[FRAME_HITCHES] = (double)windows->hitches;
	values[FRAME_FOLDED_HITCHES] = (double)windows->folded_hitches;
	set_spread(process, SUB_OR_ZERO(now_ns, LOWS_SPAN_NS));
	set_means(process, SUB_OR_ZERO(now_ns, span_ns));
	set_renderer(store, process, &windows->entries[best]);
}

enum graphics_api frames_api(const struct process *process)
{
	const struct windows *windows = process->drawing.windows;
	enum graphics_api found = windows && windows->count ? API_NONE : API_OPENGL;

	for (size_t i = 0; windows && i < windows->count && found != API_OPENGL; i++)
		if (api_of(windows->entries[i].call) != API_NONE)
			found = api_of(windows->entries[i].call);
	return found;
}

struct control_process frames_lifetime(const struct process *process)
{
	struct control_process summary = { .pid = (uint32_t)process->info.id.pid };
	const struct windows *windows = process->drawing.windows;

	if (process->summary.lifetime.pid)
		return process->summary.lifetime;
	text_copy(summary.name, sizeof(summary.name), process->info.name);
	if (!windows)
		return summary;
	summary.windows = windows->last_id;
	summary.frames = windows->swaps;
	summary.hitches = windows->hitches + windows->folded_hitches;
	summary.timed_frames = windows->lifetime.count;
	summary.time_ns = windows->lifetime.total_ns;
	summary.low_1_ns = frame_histogram_low_ns(&windows->lifetime, 100);
	summary.low_0_1_ns = frame_histogram_low_ns(&windows->lifetime, 1000);
	summary.max_ns = windows->lifetime.max_ns;
	return summary;
}

void frames_close(struct process *process, uint64_t now_ns)
{
	if (!process->drawing.windows || !process->last_sample ||
	    now_ns < process->exited_ns + CLOSE_DELAY_NS)
		return;
	process->summary.lifetime = frames_lifetime(process);
	free(take_ptr(process->drawing.windows));
}
