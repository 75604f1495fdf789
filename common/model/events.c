/* Figures that are derived from a frame or from an ioctl's totals. */
#include "common/model/events.h"

#include "common/util/clock.h"
#include "common/util/macros.h"
#include "common/util/text.h"

uint64_t ioctl_percentile_ns(const struct ioctl_totals *totals, double share)
{
	double rank = fmax(ceil(share * (double)totals->count), 1);

	for (size_t i = 0; i < LATENCY_BUCKETS; i++) {
		double calls = (double)totals->histogram[i];
		uint64_t top_ns = i + 1 < LATENCY_BUCKETS ? NS_PER_US << i : UINT64_MAX;
		uint64_t high_ns = MIN(top_ns, totals->max_ns);
		uint64_t low_ns = MIN(i > 0 ? NS_PER_US << (i - 1) : 0, high_ns);

		if (rank <= calls)
			return low_ns + (uint64_t)((double)(high_ns - low_ns) * rank / calls);
		rank -= calls;
	}
	return totals->max_ns;
}

void frame_work_values(const struct frame *frame, const struct frame_work *work,
		       double values[static FRAME_WORK_VALUES])
{
	metrics_set_unknown(values, FRAME_WORK_VALUES);
	if (api_of(frame->call) == API_VULKAN) {
		values[PER_FRAME_BUILDS] = frame->builds.count;
		values[PER_FRAME_BUILD_TIME] = ns_to_ms(frame->builds.time_us * NS_PER_US);
	}
	if (frame->has_job_time)
		values[FRAME_WORK_GPU_TIME] = ns_to_ms(frame->job_us * NS_PER_US);
	if (!work)
		return;
	for (enum frame_counter i = 0; i < FRAME_COUNTERS; i++)
		values[i] = (double)frame_counts_get(&work->gl, i);
	for (size_t i = 0; work->gpu.measured & MEASURE_PIPELINE && i < PIPELINE_COUNTERS; i++)
		values[PER_FRAME_PIPELINE + i] = (double)work->gpu.pipeline[i];
	if (frame_work_is_timed(work))
		values[FRAME_WORK_GPU_TIME] = ns_to_ms(work->gpu.time_ns);
	values[PER_FRAME_READ_BACKS] = work->extras.read_backs;
	if (work->flags & FRAME_HAS_REDUNDANT)
		values[PER_FRAME_REDUNDANT] = work->extras.redundant_changes;
	if (frame->marks & BIT(OVERRIDE_NO_DEPTH))
		values[PER_FRAME_DEPTH_TESTED] = work->extras.depth_tested_pixels;
}

struct call_span swap_span(const struct frame *frame)
{
	uint64_t ns = frame->end_ns - frame->swap_ns;
	struct call_span span = { frame->swap_ns,
				  frame->end_ns,
				  ns,
				  ns,
				  SPAN_CPU_UNKNOWN,
				  .calls = 1,
				  .own_tid = frame->own_tid,
				  .cause = CAUSE_PRESENT };

	text_copy(span.function, sizeof(span.function), swap_call_name(frame->call));
	return span;
}

const char *swap_call_name(enum swap_call call)
{
	static const char *const names[SWAP_CALLS] = {
		[SWAP_GLX] = "glXSwapBuffers",
		[SWAP_EGL] = "eglSwapBuffers",
		[SWAP_EGL_DAMAGE_KHR] = "eglSwapBuffersWithDamageKHR",
		[SWAP_EGL_DAMAGE_EXT] = "eglSwapBuffersWithDamageEXT",
		[SWAP_GLX_MSC] = "glXSwapBuffersMscOML",
		[SWAP_VULKAN] = "vkQueuePresentKHR",
	};

	return IS_SWAP(call) ? names[call] : "";
}
