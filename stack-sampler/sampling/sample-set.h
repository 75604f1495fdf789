/* All that was seen of a process during one late frame, or during a part of a profile. */
#pragma once

#include "common/protocol/stacks.h"
#include "stack-sampler/sampling/cpu-users.h"
#include "stack-sampler/sampling/sample.h"

#define SAMPLED_THREADS_MAX 512

struct sampled_thread {
	struct sample_set *set;
	pid_t tid;
	struct thread_status status;
	struct thread_stat stat;
	struct thread_schedule first_schedule,
		schedule;                 /* at its first and its latest observation */
	struct stack_sample *latest;      /* or NULL */
	struct stack_sample *awaits_stop; /* that its pending stop is to fill in */
	struct stack_sample *fault;       /* the latest in a page fault, or NULL */
	uint64_t asked_ns,
		stopped_ns; /* when it was last asked to stop, and what stops have cost */
};

/* A thread's state at one moment. */
struct thread_observation {
	uint64_t time_ns;
	size_t round; /* of looking at the drawing thread, and then at others */
	struct sampled_thread *thread;
	/* Observations of a thread that has not moved share one. NULL, or with no stack, if
	 * unknown. */
	struct stack_sample *sample;
	enum thread_state state;
	bool is_idle;       /* another thread, that waits on a futex itself or has exited */
	bool is_after_wait; /* of another thread, just after the drawing thread's wait */
	/* For the drawing thread: */
	bool has_survey;              /* all other threads were looked at in this round */
	struct sampled_thread *owner; /* of the futex that it waits on, or NULL */
	bool owner_holds_lock;
};

/* Once it is shared with the thread that makes reports, nothing changes it. */
struct sample_set {
	atomic_uint references;
	struct sampled_process *process;
	struct memory_map *map;                  /* as it was at the end */
	uint64_t start_ns;                       /* of the frame */
	uint64_t usual_cpu_ns, usual_off_cpu_ns; /* of the drawing thread in a frame */
	bool is_profile;
	enum no_stack refusal; /* why some stack could not be taken, or HAS_STACK */

	struct sampled_thread *threads[SAMPLED_THREADS_MAX]; /* the first one draws */
	size_t thread_count;
	struct stack_sample *samples;
	struct thread_observation *observations;
	size_t count, capacity, rounds;

	size_t wait_rounds, next_survey; /* in the present wait on a futex with no known owner */
	size_t next_turn; /* the first of the running threads that the next survey stops */
	uint64_t progress_ns, progress_cpu_ns; /* when the drawing thread last gained CPU time */
	uint64_t profile_survey_ns;            /* when a profile last looked at all threads */
	struct cpu_users cpu_users;
};

/* Returns NULL if the thread is gone. */
struct sample_set *sample_set_new(struct sampled_process *process, pid_t tid, uint64_t start_ns);
struct sample_set *sample_set_ref(struct sample_set *set);
void sample_set_unref(struct sample_set *set);

/* Finds or adds a thread. Returns NULL at the limit, or if it is gone. */
struct sampled_thread *sample_set_thread(struct sample_set *set, pid_t tid);

/* These return NULL if memory runs out. The next observation may move the earlier ones. */
struct stack_sample *sample_set_add_sample(struct sample_set *set);
struct thread_observation *sample_set_observe(struct sample_set *set, struct sampled_thread *thread,
					      enum thread_state state, struct stack_sample *sample);
