/* Reads frame records beside the daemon, and starts and ends the sampling of late frames. */
#include "stack-sampler/watching/watched-shim.h"

#include <sys/mman.h>

#include "common/protocol/overrides.h"
#include "common/util/fd-passing.h"
#include "stack-sampler/sampling/rounds.h"

/* Short hitches come in runs and are easily missed, so after one every frame is checked. */
#define SHORT_HITCH_NS (70 * NS_PER_MS)
#define ALERT_NS (2 * NS_PER_S)
/* A thread whose window others have drawn this often, as after a loading screen, has given it up.
 */
#define OTHERS_FRAMES_MAX 32

struct watched_shim *watched_shim_new(uint64_t number, int pidfd)
{
	_cleanup_free_ struct watched_shim *shim = calloc(1, sizeof(*shim));

	if (!shim || !(shim->process = sampled_process_open(pidfd)))
		return NULL;
	shim->number = number;
	shim->watched_ns = monotonic_ns();
	return take_ptr(shim);
}

static void end_sampling(struct watched_shim *shim, struct drawing_thread *thread)
{
	struct kept_set *kept = &shim->kept[shim->kept_count % KEPT_SETS_MAX];

	if (!thread->set)
		return;
	sample_set_finish(thread->set);
	sample_set_unref(kept->set);
	*kept = (struct kept_set){ take_ptr(thread->set), monotonic_ns() };
	shim->kept_count++;
	thread->disk_wait = NULL;
}

void watched_shim_free(struct watched_shim *shim)
{
	for (size_t i = 0; i < WATCHED_THREADS_MAX; i++)
		end_sampling(shim, &shim->threads[i]);
	for (size_t i = 0; i < KEPT_SETS_MAX; i++)
		sample_set_unref(shim->kept[i].set);
	if (shim->ring)
		munmap(shim->ring, sizeof(*shim->ring));
	sampled_process_unref(shim->process);
	free(shim);
}

/* A thread that takes a window over, as in a pool, starts with that window's pace. */
static struct drawing_thread *thread_of(struct watched_shim *shim, const struct shim_frame *frame)
{
	struct drawing_thread *end = shim->threads + WATCHED_THREADS_MAX, *oldest = shim->threads;
	struct frame_pace pace = { 0 };

	for (struct drawing_thread *t = shim->threads; t < end; t++)
		if (t->own_tid == frame->tid)
			return t;
	for (struct drawing_thread *t = shim->threads; t < end; t++) {
		if (t->window == frame->window)
			pace = t->pace;
		if (t->own_swap_ns < oldest->own_swap_ns)
			oldest = t;
	}
	end_sampling(shim, oldest);
	*oldest = (struct drawing_thread){ frame->tid, .pace = pace };
	return oldest;
}

/* Any thread that has drawn the window lately may draw its next frame, so each is watched. */
static void add_frame(struct watched_shim *shim, const struct shim_frame *frame)
{
	struct drawing_thread *own = thread_of(shim, frame);

	own->window = frame->window;
	own->own_swap_ns = frame->end_ns;
	for (struct drawing_thread *t = shim->threads; t < shim->threads + WATCHED_THREADS_MAX;
	     t++) {
		if (t->window != frame->window)
			continue;
		end_sampling(shim, t);
		t->others_frames = t == own ? 0 : t->others_frames + 1;
		t->is_measured = frame->extras.marks & BIT(MARK_CAPTURE);
		t->next_sample_ns = 0;
		pace_add_frame(&t->pace, frame);
		if (t->others_frames > OTHERS_FRAMES_MAX)
			*t = (struct drawing_thread){ 0 };
	}
}

static void read_frames(struct watched_shim *shim)
{
	uint32_t written = atomic_load_explicit(&shim->ring->written, memory_order_acquire);
	uint64_t now_ns = monotonic_ns();

	shim->process->region_threads = shim->ring->region_threads;
	shim->process->finish_transfer = shim->ring->finish_transfer;
	/* The older half may be overwritten while it is read. */
	if (written - shim->read > SHIM_RING_SLOTS / 2)
		shim->read = written - SHIM_RING_SLOTS / 2;
	for (; shim->read != written; shim->read++) {
		const union shim_record *record = &shim->ring->slots[shim->read % SHIM_RING_SLOTS];
		struct shim_frame frame;

		if (record->header.kind != RECORD_FRAME)
			continue;
		frame = record->frame;
		if (frame.tid && frame.window && frame.end_ns <= now_ns)
			add_frame(shim, &frame);
	}
}

void watched_shim_map_ring(struct watched_shim *shim, int fd)
{
	void *ring = MAP_FAILED;

	if (!shim->ring && is_safe_to_map(fd, sizeof(*shim->ring)))
		ring = mmap(NULL, sizeof(*shim->ring), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE, fd, 0);
	if (ring == MAP_FAILED)
		return;
	shim->ring = ring;
	read_frames(shim);
}

/* The daemon reads this with the frame, so the hitch has its right cause from the start. */
static void note_disk_wait(struct watched_shim *shim, struct drawing_thread *thread)
{
	const struct sample_set *set = thread->set;

	if (sample_set_is_on_disk(set)) {
		if (!thread->disk_wait)
			thread->disk_wait =
				&shim->ring->disk_waits[shim->disk_waits++ % DISK_WAITS_MAX];
		*thread->disk_wait =
			(struct disk_wait){ set->observations[0].time_ns,
					    .tid = (uint32_t)set->threads[0]->status.own_tid };
	} else if (thread->disk_wait) {
		thread->disk_wait->time_ns = 0;
	}
}

/* Where each frame has a new thread, that is the newest. */
static pid_t find_next_to_draw(const struct watched_shim *shim, const struct drawing_thread *thread)
{
	pid_t found = process_find_thread(shim->process, (pid_t)thread->own_tid);
	bool takes_turns = false;

	for (size_t i = 0; i < WATCHED_THREADS_MAX; i++)
		takes_turns |= shim->threads[i].window == thread->window &&
			       shim->threads[i].others_frames > 0;
	if (found || !takes_turns || thread->others_frames > 0)
		return found;
	FOR_EACH_THREAD(tid, &shim->process->directory)
		found = tid;
	return found;
}

static void take_sample(struct watched_shim *shim, struct drawing_thread *thread)
{
	bool is_running;
	uint64_t now_ns;

	if (!thread->set) {
		pid_t tid = find_next_to_draw(shim, thread);

		thread->set = tid ? sample_set_new(shim->process, tid, thread->pace.swap_ns) : NULL;
	}
	if (!thread->set) {
		thread->next_sample_ns = UINT64_MAX;
		return;
	}
	thread->set->usual_cpu_ns = thread->pace.usual_cpu_ns;
	thread->set->usual_off_cpu_ns =
		SUB_OR_ZERO(thread->pace.usual_ns, thread->pace.usual_cpu_ns);
	is_running = sample_late_frame(thread->set);
	note_disk_wait(shim, thread);
	now_ns = monotonic_ns();
	thread->next_sample_ns =
		now_ns + with_jitter(sampling_gap_ns(now_ns - thread->pace.swap_ns, is_running));
	if (thread->next_sample_ns > thread->pace.swap_ns + SAMPLING_TIME_MAX_NS)
		thread->next_sample_ns = UINT64_MAX;
}

static uint64_t advance_thread(struct watched_shim *shim, struct drawing_thread *thread,
			       uint64_t gap_ns, bool *is_sampling)
{
	uint64_t now_ns = monotonic_ns();

	pace_update(&thread->pace);
	if (!thread->pace.usual_ns ||
	    now_ns < thread->pace.swap_ns + pace_overdue_ns(&thread->pace))
		return pace_next_check_ns(&thread->pace, now_ns, gap_ns);
	if (thread->is_measured)
		return UINT64_MAX;
	if (now_ns >= thread->next_sample_ns) {
		take_sample(shim, thread);
		*is_sampling = true;
	}
	return thread->next_sample_ns;
}

uint64_t watched_shim_advance(struct watched_shim *shim, uint64_t gap_ns, bool *is_sampling)
{
	uint64_t now_ns = monotonic_ns(), next_ns = now_ns + IDLE_GAP_NS;

	if (!shim->ring)
		return UINT64_MAX;
	read_frames(shim);
	if (!shim->threads[0].own_tid && !shim->read)
		return pace_next_check_ns(&(struct frame_pace){ .swap_ns = shim->watched_ns },
					  now_ns, 0);
	for (struct drawing_thread *t = shim->threads; t < shim->threads + WATCHED_THREADS_MAX;
	     t++) {
		uint64_t due_ns =
			t->own_tid ? advance_thread(shim, t,
						    now_ns < shim->alert_until_ns ? 0 : gap_ns,
						    is_sampling)
				   : UINT64_MAX;

		next_ns = MIN(next_ns, due_ns);
	}
	for (struct kept_set *kept = shim->kept; kept < shim->kept + KEPT_SETS_MAX; kept++)
		if (kept->set && now_ns > kept->end_ns + KEPT_TIME_NS)
			sample_set_unref(take_ptr(kept->set));
	return next_ns;
}

/*
 * A thread that swaps several windows has several sets in one frame, of which the longest fits
 * best. Another thread's set only tells why there is no stack.
 */
static size_t fit_of(const struct sample_set *set, const struct sampler_notice *hitch)
{
	if (set->threads[0]->status.own_tid != (pid_t)hitch->tid)
		return set->start_ns == hitch->start_ns;
	return set->start_ns >= hitch->start_ns && set->start_ns < hitch->end_ns ? 1 + set->rounds
										 : 0;
}

struct sample_set *watched_shim_find_set(struct watched_shim *shim,
					 const struct sampler_notice *hitch)
{
	struct sample_set *found = NULL;
	size_t best = 0;

	if (shim->ring)
		read_frames(shim);
	if (hitch->end_ns - hitch->start_ns < SHORT_HITCH_NS)
		shim->alert_until_ns = hitch->end_ns + ALERT_NS;
	for (const struct kept_set *kept = shim->kept; kept < shim->kept + KEPT_SETS_MAX; kept++) {
		size_t fit = kept->set ? fit_of(kept->set, hitch) : 0;

		if (fit > best) {
			best = fit;
			found = kept->set;
		}
	}
	return found;
}

pid_t watched_shim_main_thread(const struct watched_shim *shim)
{
	const struct drawing_thread *best = shim->threads;

	for (const struct drawing_thread *t = shim->threads;
	     t < shim->threads + WATCHED_THREADS_MAX; t++)
		if (t->pace.swap_ns + NS_PER_S > best->pace.swap_ns &&
		    (t->pace.frames > best->pace.frames ||
		     t->pace.swap_ns > best->pace.swap_ns + NS_PER_S))
			best = t;
	return process_find_thread(shim->process, (pid_t)best->own_tid) ?: shim->process->pid;
}
