/* Prints a hitch's place, and its stacks frame by frame. */
#include "cli/print/stack.h"

#include <math.h>
#include <string.h>

#include "cli/print/output.h"
#include "client/recording/stack-text.h"

#define OTHER_STACK_MIN_PERCENT 25
#define OTHER_STACKS_SHOWN 3
#define CPU_USERS_SHOWN 4
#define REGIONS_SHOWN 4
#define NAME_WIDTH 64

/* A terminal would break it anywhere, so one that is too wide is broken before its place. */
static void print_sentence(const struct run_stack *stack, const char *separator, const char *lead)
{
	struct stack_text sentence = stack_sentence(stack);
	size_t width = strlen(separator) - 1 + strlen(lead) + strlen(sentence.text);
	const char *place = strchr(sentence.text + strlen(stack_activity_text(stack).text), ' ');

	if (*separator == '\n' && place && width > (size_t)output_width())
		printf("%s%s%.*s%s %s", separator, lead, (int)(place - sentence.text),
		       sentence.text, separator, place);
	else
		printf("%s%s%s", separator, lead, sentence.text);
}

/* If there are too many, the innermost say most. */
static void print_regions(const struct run_awaited_thread *thread, const char *separator)
{
	size_t first = SUB_OR_ZERO(thread->regions.count, REGIONS_SHOWN);

	for (size_t i = first; i < thread->regions.count; i++) {
		if (i == first)
			printf("%s%s was in region %s", separator, stack_thread_text(thread).text,
			       first > 0 ? ".. > " : "");
		printf("%s%s", i > first ? " > " : "",
		       stack_text_fit(thread->regions.at[i], NAME_WIDTH).text);
	}
}

static void print_cpu_users(const struct run_stacks *stacks, const char *separator)
{
	for (size_t i = 0; i < MIN(stacks->cpu_users.count, CPU_USERS_SHOWN); i++) {
		const struct run_cpu_user *user = &stacks->cpu_users.at[i];

		printf("%s%s%s (pid %s) for %s", i ? ", " : separator, i ? "" : "the CPU went to ",
		       stack_text_fit(*user->name ? user->name : "?", NAME_WIDTH).text,
		       format_id(user->pid).text, stack_text_ms(user->time_ms).text);
	}
}

void print_hitch_place(const struct run_stacks *stacks, const char *separator)
{
	const char *excuse = run_stacks_excuse(stacks);
	size_t shown = 0;

	if (run_stack_has_place(&stacks->main))
		print_sentence(&stacks->main, separator, "");
	else if (excuse)
		printf("%sno stack: %s", separator, stack_text_fit(excuse, SENTENCE_NAME_MAX).text);
	print_regions(&stacks->main.waited_for, separator);
	FOR_EACH_ELEMENT(other, stacks->other_stacks) {
		if (!(other->stack_percent >= OTHER_STACK_MIN_PERCENT) || other->stack.count == 0 ||
		    shown++ >= OTHER_STACKS_SHOWN)
			continue;
		print_sentence(other, separator, "also ");
		print_regions(&other->waited_for, separator);
	}
	print_cpu_users(stacks, separator);
}

static void print_frames(const run_stack_frames *frames, int indent)
{
	FOR_EACH_ELEMENT(frame, *frames)
		printf("%*s  %s%s\n", indent, "", stack_frame_text(frame).text,
		       frame->inlined ? ", inlined" : "");
}

void print_whole_stack(const struct run_stack *stack, int indent)
{
	const struct run_awaited_thread *thread = &stack->waited_for;

	if (stack->stack.count == 0)
		return;
	printf("%*sstack", indent, "");
	if (stack->stack_percent >= 0 && stack->stack_percent <= 100)
		printf(" of %.0f%%", stack->stack_percent);
	printf(", which %s:\n", stack_activity_text(stack).text);
	print_frames(&stack->stack, indent);
	if (thread->stack.count == 0)
		return;
	printf("%*s  %s, which %s:\n", indent, "", stack_thread_text(thread).text,
	       thread->held_lock ? "held the lock" : "was joined or was active meanwhile");
	print_frames(&thread->stack, indent + 2);
}

void print_whole_stacks(const struct run_stacks *stacks, int indent)
{
	print_whole_stack(&stacks->main, indent);
	FOR_EACH_ELEMENT(other, stacks->other_stacks)
		print_whole_stack(other, indent);
}
