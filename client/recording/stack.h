/*
 * A hitch's sampled stacks as structs, whose members are named after the keys in docs/api.md. They
 * borrow from the JSON, and their text is the program's: stack-text.h makes it safe to print.
 */
#pragma once

#include "client/fields.h"

/* Several times what a daemon gives. Outer frames and shorter stacks beyond them are left out. */
#define RUN_STACK_FRAMES_MAX 256
#define RUN_OTHER_STACKS_MAX 31

struct run_stack_frame {
	json_t *json;
	const char *function, *file, *module, *offset, *origin;
	int64_t line;
	bool inlined;
};

/* Innermost first. */
typedef LIST_OF(struct run_stack_frame) run_stack_frames;

/* One stack of the drawing thread, with what it waited for. */
struct run_stack {
	run_stack_frames stack;
	const char *place, *state, *system_call, *path, *descriptor;
	double stack_ms, stack_percent;
	struct run_awaited_thread {
		json_t *json; /* no object if it waited for no thread */
		int64_t tid;
		const char *name, *place;
		bool held_lock;
		run_stack_frames stack;
		LIST_OF(const char *) regions;
	} waited_for;
};

struct run_cpu_user {
	const char *name;
	int64_t pid;
	double time_ms;
};

struct run_stacks {
	struct run_stack main; /* it has no frames if the hitch has no stack */
	LIST_OF(struct run_stack) other_stacks;
	LIST_OF(struct run_cpu_user) cpu_users;
	struct {
		const char *reason, *message;
	} no_stack;
};

extern const struct json_field run_stack_fields[], run_stacks_fields[];

/*
 * The struct starts zeroed, or holds an earlier result. These fail only with -ENOMEM, and then some
 * lists are empty. The first takes any object with the keys of a stack, and the second a hitch.
 */
int run_stack_decode(const json_t *json, struct run_stack *ret);
int run_stacks_decode(const json_t *hitch, struct run_stacks *ret);
void run_stack_done(struct run_stack *stack);
void run_stacks_done(struct run_stacks *stacks);

static inline bool run_stack_has_place(const struct run_stack *stack)
{
	return stack->stack.count > 0 || *stack->place;
}

static inline bool run_stack_awaits_thread(const struct run_stack *stack)
{
	return json_is_object(stack->waited_for.json);
}

/* Why there is no stack. NULL if there is one, or if nobody would have expected one. */
const char *run_stacks_excuse(const struct run_stacks *stacks);

/* A stack's part of a whole. Without a stack, it is the part that no stack accounts for. */
struct run_stack_share {
	const struct run_stack *stack;
	uint64_t amount;
};

#define RUN_STACK_SHARES_MAX (RUN_OTHER_STACKS_MAX + 2)

/* Divides a total by `stack_percent` into shares above 0 that add up to it. Returns their count. */
size_t run_stacks_divide(const struct run_stacks *stacks, uint64_t total,
			 struct run_stack_share ret[static RUN_STACK_SHARES_MAX]);
