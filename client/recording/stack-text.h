/*
 * Frames and stacks in words, the same for every output. All of it is safe for a terminal, and a
 * name that is too long loses its middle, so that its file and line stay.
 */
#pragma once

#include "client/recording/stack.h"

/* The bytes of a name in a stack, and of one in a sentence. */
#define STACK_NAME_MAX 1024
#define SENTENCE_NAME_MAX 240

struct stack_text {
	char text[STACK_NAME_MAX + 512];
};

/* Untrusted text, in at most `max` bytes, which are from 8 to STACK_NAME_MAX. */
struct stack_text stack_text_fit(const char *text, size_t max);

/* As in "70 ms" or "2.5 ms". */
struct stack_text stack_text_ms(double ms);

/* As in "update_ai (game.cpp:30)", "update_ai (game)", "game+0x1a2b" or "?". */
struct stack_text stack_frame_text(const struct run_stack_frame *frame);

/* A stack's `place`. If that is empty, its first frame of the program's own, or its first, or "".
 */
struct stack_text stack_place_text(const char *place, const run_stack_frames *frames);

/* As in `thread "nav-worker"`, or "thread 4243" for one without a name. */
struct stack_text stack_thread_text(const struct run_awaited_thread *thread);

/*
 * What the thread did: `waited 70 ms for "nav-worker" in rebuild_navmesh (game.cpp:28)`,
 * "waited 70 ms in fdatasync on /home/a/save.dat", "waited 70 ms for a CPU" or "ran 70 ms".
 */
struct stack_text stack_activity_text(const struct run_stack *stack);

/* The activity, followed by ", from update_ai (game.cpp:30)" or " in update_ai (game.cpp:30)". */
struct stack_text stack_sentence(const struct run_stack *stack);

/*
 * The levels of a flame graph, from the root: the stack's frames, and on top of them the thread
 * that it waited for, and that thread's frames. That thread's own level has no frame.
 */
size_t stack_level_count(const struct run_stack *stack);
const struct run_stack_frame *stack_level_frame(const struct run_stack *stack, size_t level);
struct stack_text stack_level_text(const struct run_stack *stack, size_t level);

/* The one level of a share that has no stack: "[no stack: CAUSE]", or "[other stacks]". */
struct stack_text stack_rest_text(const struct run_stacks *stacks, const char *cause);
