/* Takes a lock's owner where the futex names one, and else weighs the evidence on each thread. */
#include "stack-sampler/reports/awaited.h"

#include "common/util/clock.h"
#include "stack-sampler/sampling/waits.h"
#include "stack-sampler/unwinding/origin.h"

/* A pointer this far below a futex may be to the object that holds it. */
#define OBJECT_SIZE_MAX 512

/* A condition, a future and a semaphore have no owner. These weigh what speaks for a thread. */
#define WEIGHT_RAN 1.0
#define WEIGHT_RAN_UNUSUALLY 1.5 /* it is new, or was busier than in its life so far */
#define WEIGHT_WENT_IDLE 4.0     /* just as the wait ended */
#define WEIGHT_MOVED_ON 2.0
#define WEIGHT_SAME_CODE \
	4.0 /* the program waits for its own threads, and a driver for the driver's */
#define WEIGHT_KNOWS_FUTEX 1.0

struct futex_wait {
	const struct sample_set *set;
	const struct timeline *waiter;
	const struct stack_group *group;
	uint64_t from_ns, to_ns;
	size_t last_round, surveys;
};

struct thread_evidence {
	size_t active, busy; /* in how many surveys it was not idle, and was running or on a disk */
	bool went_idle, moved_on;
};

void awaited_done(struct awaited_thread *awaited)
{
	timeline_done(&awaited->timeline);
	*awaited = (struct awaited_thread){ 0 };
}

static bool is_in_wait(const struct futex_wait *wait, size_t round)
{
	FOR_EACH_TIMED(item, wait->waiter)
		if (item->seen->round == round)
			return item->group == wait->group->number;
	return false;
}

static void find_stack(struct awaited_thread *awaited, struct address_space *space,
		       const struct futex_wait *wait)
{
	timeline_build(&awaited->timeline, space, awaited->thread, wait->from_ns, wait->to_ns);
	FOR_EACH_TIMED(item, &awaited->timeline)
		if (!is_in_wait(wait, item->seen->round))
			item->group = GROUP_LEFT_OUT;
	take_heaviest_group(&awaited->timeline, 1, &awaited->group);
}

/* The owner that the wait had for longest, unless it had none for longer. */
static const struct thread_observation *find_owner(const struct futex_wait *wait)
{
	const struct thread_observation *found = NULL;
	uint64_t most_ns = 0;

	FOR_EACH_TIMED(item, wait->waiter) {
		uint64_t time_ns = 0;

		FOR_EACH_TIMED(other, wait->waiter)
			if (other->group == wait->group->number &&
			    other->seen->owner == item->seen->owner)
				time_ns += other->time_ns;
		if (item->group == wait->group->number && time_ns > most_ns) {
			most_ns = time_ns;
			found = item->seen;
		}
	}
	return found && found->owner ? found : NULL;
}

static bool is_at_same_place(const struct thread_observation *a, const struct thread_observation *b)
{
	if (a->is_idle || b->is_idle || a->state != THREAD_BLOCKED || b->state != THREAD_BLOCKED)
		return a->is_idle == b->is_idle &&
		       (a->state == THREAD_BLOCKED) == (b->state == THREAD_BLOCKED);
	return samples_share_position(a->sample, b->sample, a->thread->set->process);
}

static struct thread_evidence gather(const struct futex_wait *wait,
				     const struct sampled_thread *thread)
{
	const struct thread_observation *first = wait->set->observations,
					*end = first + wait->set->count, *after = first;
	struct thread_evidence evidence = { 0 };
	size_t same = 0;

	while (after < end && !(after->thread == thread && after->is_after_wait &&
				after->round > wait->last_round))
		after++;
	for (const struct thread_observation *o = first; o < end; o++) {
		if (o->thread != thread || o->is_after_wait || !is_in_wait(wait, o->round))
			continue;
		evidence.active += !o->is_idle;
		evidence.busy +=
			!o->is_idle && (o->state != THREAD_BLOCKED || o->sample->is_on_disk);
		same += after < end && is_at_same_place(o, after);
	}
	/* A thread that works in bursts, as for sound, is often found in another state by chance.
	 */
	evidence.moved_on = after < end && 4 * same < evidence.active;
	evidence.went_idle = evidence.moved_on && after->is_idle;
	return evidence;
}

static double usual_load(const struct futex_wait *wait, const struct sampled_thread *thread)
{
	uint64_t start_ns = wait->set->start_ns + clock_ns(CLOCK_BOOTTIME) - monotonic_ns();
	/* The start of a thread is known only to the tick. */
	uint64_t age_ns = SUB_OR_ZERO(start_ns, thread->stat.start_boottime_ns + ns_per_tick());

	return age_ns ? (double)thread->first_schedule.cpu_ns /
				(double)(age_ns + wait->from_ns - wait->set->start_ns)
		      : 0;
}

static bool has_own_frame(const struct stack_group *group)
{
	for (size_t i = 0; i < group->frame_count; i++)
		if (group->frames[i].origin != CODE_SYSTEM)
			return true;
	return false;
}

/* Whether a GPU driver lies between the wait and the program. */
static bool waits_in_driver(const struct stack_group *group)
{
	const struct code_frame *frame = group->frames, *end = frame + group->frame_count;

	while (frame < end && frame->origin == CODE_SYSTEM && !module_is_driver(frame->module))
		frame++;
	return frame < end && frame->origin == CODE_SYSTEM;
}

static bool points_near(const struct stack_sample *sample, uint64_t address, size_t word_size)
{
	uint64_t word;

	for (uint64_t at = sample->base; sample_read(sample, at, word_size, &word); at += word_size)
		if (address - word <= OBJECT_SIZE_MAX)
			return true;
	for (size_t i = 0; i < REGISTERS; i++)
		if (address - sample->registers.values[i] <= OBJECT_SIZE_MAX)
			return true;
	return false;
}

/* Returns 0 for a thread that nothing speaks for. */
static double score(struct awaited_thread *candidate, struct address_space *space,
		    const struct futex_wait *wait)
{
	const struct kernel_entry *call = &wait->group->example->sample->call;
	struct thread_evidence evidence = gather(wait, candidate->thread);
	double busy = (double)evidence.busy / (double)wait->surveys, sum;

	/* A wait with a timeout may have been for nobody. */
	if (!evidence.moved_on && (busy < 0.25 || futex_has_timeout(call)))
		return 0;
	find_stack(candidate, space, wait);
	sum = 1 + WEIGHT_RAN * busy +
	      WEIGHT_RAN_UNUSUALLY * MAX(busy - usual_load(wait, candidate->thread), 0);
	sum += evidence.went_idle ? WEIGHT_WENT_IDLE : evidence.moved_on * WEIGHT_MOVED_ON;
	if (candidate->group.example) {
		sum += WEIGHT_SAME_CODE *
		       (has_own_frame(&candidate->group) != waits_in_driver(wait->group));
		sum += WEIGHT_KNOWS_FUTEX *
		       points_near(candidate->group.example->sample, call->arguments[0],
				   register_names_of(wait->set->process).word_size);
	}
	return sum * (double)evidence.active / (double)wait->surveys;
}

static void find_likeliest(struct awaited_thread *ret, struct address_space *space,
			   const struct futex_wait *wait)
{
	double most = 0;

	for (size_t i = 1; wait->surveys > 0 && i < wait->set->thread_count; i++) {
		struct awaited_thread candidate = { .thread = wait->set->threads[i] };
		double points = score(&candidate, space, wait);

		if (points > most) {
			most = points;
			awaited_done(ret);
			*ret = candidate;
		} else {
			awaited_done(&candidate);
		}
	}
}

void awaited_find(struct awaited_thread *ret, struct address_space *space,
		  const struct timeline *waiter, const struct stack_group *group)
{
	const struct stack_sample *sample = group->example->sample;
	struct futex_wait wait = { group->example->seen->thread->set, waiter, .group = group };
	const struct thread_observation *owned;

	if (!sample->is_blocked || sample->call.type->wait != WAITS_ON_FUTEX)
		return;
	FOR_EACH_TIMED(item, waiter) {
		if (item->group != group->number)
			continue;
		wait.from_ns = wait.from_ns ?: item->seen->time_ns;
		wait.to_ns = item->seen->time_ns + item->time_ns;
		wait.surveys += item->seen->has_survey;
		if (item->seen->state == THREAD_BLOCKED)
			wait.last_round = item->seen->round;
	}
	owned = find_owner(&wait);
	if (owned) {
		ret->thread = owned->owner;
		ret->held_lock = owned->owner_holds_lock;
		find_stack(ret, space, &wait);
	} else {
		find_likeliest(ret, space, &wait);
	}
}
