/* Finds the jobs that a late frame waited for, and the part of their time that grew most. */
#include "analysis/gpu-wait.h"

#include "analysis/frame-stats.h"
#include "common/util/clock.h"

/* The GPU must account for this fraction of a frame's delay: 1 in 4. */
#define DELAY_TO_GPU_MAX 4
/* From the end of a job to the return of the call that waited for it. */
#define WAKE_UP_NS (2 * NS_PER_MS)
#define AWAITED_RINGS_MAX 8 /* that are considered for one frame, the latest first */

static bool can_block(enum cause cause)
{
	return cause != CAUSE_CPU && cause != CAUSE_CPU_WAIT && cause != CAUSE_DISK_IO &&
	       cause != CAUSE_SHADER_COMPILE;
}

bool hitch_may_await_gpu(const struct hitch *hitch)
{
	for (size_t i = 0; i < hitch->other_cause_count; i++)
		if (can_block(hitch->other_causes[i]))
			return true;
	return can_block(hitch->cause);
}

/* After its job, a wait may go on for a usual frame, since the swap also waits for the display. */
static bool ends_wait(const struct job *job, uint64_t start_ns, uint64_t end_ns, uint64_t usual_ns)
{
	return job->end_ns > start_ns && job->end_ns <= end_ns + WAKE_UP_NS &&
	       end_ns <= job->end_ns + usual_ns + MAX(WAKE_UP_NS, (job->end_ns - start_ns) / 4);
}

/* A wait that is neither a stall nor a timed call shows only in the frame ending soon after. */
static bool is_awaited(const struct job *job, const struct frame *frame,
		       const struct hitch_evidence *evidence)
{
	if (ends_wait(job, frame->start_ns, frame->end_ns,
		      evidence->median_ns + frame->usage.cpu_us * NS_PER_US))
		return true;
	for (size_t i = 0; i < evidence->stall_count; i++) {
		const struct stall *stall = &evidence->stalls[i];

		if (stall->own_tid == frame->own_tid &&
		    ends_wait(job, stall->start_ns, stall->end_ns, 0))
			return true;
	}
	for (size_t i = 0; i < evidence->span_count; i++)
		if (ends_wait(job, evidence->spans[i].start_ns, evidence->spans[i].end_ns, 0))
			return true;
	return false;
}

/* Sets the reason, and returns by how much all parts together are longer than usual. */
static uint64_t compare_with_usual(struct gpu_wait *wait, struct job_list jobs,
				   struct process_id owner, const struct hitch_evidence *evidence)
{
	uint64_t usual_ns[GPU_WAIT_PARTS][USUAL_FRAMES_MAX], most_ns = 0, total_ns = 0, base_ns = 0;

	for (size_t i = 0; i < evidence->usual_count; i++) {
		struct gpu_wait usual = { .ring = wait->ring };

		job_split(jobs, owner, evidence->usual[i].start_ns, evidence->usual[i].end_ns,
			  &usual);
		for (enum gpu_wait_part part = 0; part < GPU_WAIT_PARTS; part++)
			usual_ns[part][i] = usual.parts_ns[part];
	}
	for (enum gpu_wait_part part = 0; part < GPU_WAIT_PARTS; part++) {
		uint64_t median = evidence->usual_count
					  ? median_ns(usual_ns[part], evidence->usual_count)
					  : 0;

		if (wait->parts_ns[part] > median + most_ns) {
			most_ns = wait->parts_ns[part] - median;
			wait->reason = part;
		}
		total_ns += wait->parts_ns[part];
		base_ns += median;
	}
	return SUB_OR_ZERO(total_ns, base_ns);
}

void gpu_wait_explain(struct hitch *hitch, const struct hitch_evidence *evidence,
		      struct job_list jobs)
{
	const struct frame *frame = &hitch->frame;
	const struct gpu_ring *tried[AWAITED_RINGS_MAX];
	uint64_t most_ns = SUB_OR_ZERO(frame_time_ns(frame), hitch->median_ns) / DELAY_TO_GPU_MAX;
	size_t first = job_list_after(jobs, frame->start_ns), count = 0;

	for (size_t i = job_list_after(jobs, frame->end_ns + WAKE_UP_NS);
	     i > first && count < AWAITED_RINGS_MAX; i--) {
		const struct job *job = jobs.items[i - 1];
		struct gpu_wait wait = { .ring = job->ring };
		uint64_t growth_ns;
		size_t k = 0;

		while (k < count && tried[k] != job->ring)
			k++;
		if (k < count || !job_is_of(job, hitch->process.id) ||
		    !is_awaited(job, frame, evidence))
			continue;
		tried[count++] = job->ring;
		job_split(jobs, hitch->process.id, frame->start_ns, MIN(job->end_ns, frame->end_ns),
			  &wait);
		growth_ns = compare_with_usual(&wait, jobs, hitch->process.id, evidence);
		if (growth_ns > most_ns) {
			most_ns = growth_ns;
			hitch->gpu_wait = wait;
		}
	}
}

struct gpu_wait gpu_wait_of_stall(const struct stall *stall, struct job_list jobs)
{
	const struct hitch_evidence none = { 0 };
	struct hitch as_frame = {
		.process = stall->process,
		.frame = { .start_ns = stall->start_ns, .end_ns = stall->end_ns },
	};

	gpu_wait_explain(&as_frame, &none, jobs);
	return as_frame.gpu_wait;
}
