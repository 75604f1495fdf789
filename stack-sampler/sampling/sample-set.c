/* Allocates and frees a set's threads, samples and observations. */
#include "stack-sampler/sampling/sample-set.h"

#include "common/util/clock.h"

struct sample_set *sample_set_new(struct sampled_process *process, pid_t tid, uint64_t start_ns)
{
	struct sample_set *set = calloc(1, sizeof(*set));

	if (!set)
		return NULL;
	set->references = 1;
	set->process = sampled_process_ref(process);
	set->start_ns = start_ns;
	set->refusal = HAS_STACK;
	if (sample_set_thread(set, tid))
		return set;
	sample_set_unref(set);
	return NULL;
}

struct sample_set *sample_set_ref(struct sample_set *set)
{
	set->references++;
	return set;
}

void sample_set_unref(struct sample_set *set)
{
	if (!set || --set->references > 0)
		return;
	for (struct stack_sample *sample = set->samples, *next; sample; sample = next) {
		next = sample->next;
		sample_free(sample);
	}
	for (size_t i = 0; i < set->thread_count; i++)
		free(set->threads[i]);
	free(set->observations);
	cpu_users_done(&set->cpu_users);
	memory_map_unref(set->map);
	sampled_process_unref(set->process);
	free(set);
}

struct sampled_thread *sample_set_thread(struct sample_set *set, pid_t tid)
{
	const struct rootfs *directory = &set->process->directory;
	struct sampled_thread *thread;
	struct thread_status status;

	for (size_t i = 0; i < set->thread_count; i++)
		if (set->threads[i]->tid == tid)
			return set->threads[i];
	if (set->thread_count == SAMPLED_THREADS_MAX)
		return NULL;
	status = thread_read_status(directory, tid);
	thread = status.own_tid ? malloc(sizeof(*thread)) : NULL;
	if (!thread)
		return NULL;
	*thread = (struct sampled_thread){ set, tid, status,
					   .stat = thread_read_stat(directory, tid) };
	return set->threads[set->thread_count++] = thread;
}

struct stack_sample *sample_set_add_sample(struct sample_set *set)
{
	struct stack_sample *sample = calloc(1, sizeof(*sample));

	if (!sample)
		return NULL;
	sample->next = set->samples;
	return set->samples = sample;
}

struct thread_observation *sample_set_observe(struct sample_set *set, struct sampled_thread *thread,
					      enum thread_state state, struct stack_sample *sample)
{
	if (ARRAY_GROW(set->observations, set->capacity, set->count + 1) < 0)
		return NULL;
	set->observations[set->count] =
		(struct thread_observation){ monotonic_ns(), set->rounds, thread, sample,
					     .state = state };
	return &set->observations[set->count++];
}
