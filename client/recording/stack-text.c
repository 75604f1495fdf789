/* Puts frames, places and waits into words. */
#include "client/recording/stack-text.h"

#include <inttypes.h>
#include <string.h>

#include "common/util/macros.h"
#include "common/util/text.h"

#define WORD_MAX 64
#define TIME_MAX_MS 1e12

static _printf_(2, 3) void add(struct stack_text *to, const char *format, ...)
{
	struct stack_text part;

	TEXT_FORMAT_VARARGS(part.text, format);
	text_append(to->text, sizeof(to->text), "", part.text);
}

static bool continues_character(char byte)
{
	return (byte & 0xC0) == 0x80;
}

struct stack_text stack_text_fit(const char *text, size_t max)
{
	size_t length = strlen(text), head = length, tail = length;
	struct stack_text fitted;

	if (length > max) {
		head = max / 3;
		tail = length - (max - head - strlen(".."));
	}
	while (head > 0 && continues_character(text[head]))
		head--;
	while (continues_character(text[tail]))
		tail++;
	snprintf(fitted.text, sizeof(fitted.text), "%.*s%s%s", (int)head, text,
		 length > max ? ".." : "", text + tail);
	text_make_printable(fitted.text);
	return fitted;
}

struct stack_text stack_text_ms(double ms)
{
	struct stack_text text = { "" };

	if (ms >= 0 && ms <= TIME_MAX_MS)
		add(&text, "%.*f ms", ms < 9.95, ms);
	else
		add(&text, "? ms");
	return text;
}

struct stack_text stack_frame_text(const struct run_stack_frame *frame)
{
	struct stack_text text = stack_text_fit(frame->function, STACK_NAME_MAX);
	struct stack_text module = stack_text_fit(frame->module, SENTENCE_NAME_MAX);

	if (!*frame->function)
		add(&text, "%s%s%s",
		    *module.text     ? module.text
		    : *frame->offset ? ""
				     : "?",
		    *module.text && *frame->offset ? "+" : "",
		    stack_text_fit(frame->offset, WORD_MAX / 2).text);
	if (*frame->file) {
		add(&text, " (%s", stack_text_fit(frame->file, SENTENCE_NAME_MAX).text);
		if (frame->line > 0)
			add(&text, ":%" PRId64, frame->line);
		add(&text, ")");
	} else if (*frame->function && *module.text) {
		add(&text, " (%s)", module.text);
	}
	return text;
}

struct stack_text stack_place_text(const char *place, const run_stack_frames *frames)
{
	if (*place || frames->count == 0)
		return stack_text_fit(place, STACK_NAME_MAX);
	FOR_EACH_ELEMENT(frame, *frames)
		if (strcmp(frame->origin, "own") == 0)
			return stack_frame_text(frame);
	return stack_frame_text(frames->at);
}

struct stack_text stack_thread_text(const struct run_awaited_thread *thread)
{
	struct stack_text text = { "" };

	if (*thread->name)
		add(&text, "thread \"%s\"", stack_text_fit(thread->name, WORD_MAX).text);
	else if (thread->tid > 0)
		add(&text, "thread %" PRId64, thread->tid);
	else
		add(&text, "another thread");
	return text;
}

static void add_place(struct stack_text *text, const char *joint, const char *place,
		      const run_stack_frames *frames)
{
	struct stack_text whole = stack_place_text(place, frames);

	if (*whole.text)
		add(text, "%s%s", joint, stack_text_fit(whole.text, SENTENCE_NAME_MAX).text);
}

static void add_thread(struct stack_text *text, const struct run_awaited_thread *thread)
{
	struct stack_text name = stack_thread_text(thread);

	add(text, " for %s", name.text + (*thread->name ? strlen("thread ") : 0));
	add_place(text, " in ", thread->place, &thread->stack);
}

/* Returns whether there was anything to add. */
static bool add_system_call(struct stack_text *text, const struct run_stack *stack)
{
	if (*stack->system_call)
		add(text, " in %s%s", strcmp(stack->system_call, "page fault") == 0 ? "a " : "",
		    stack_text_fit(stack->system_call, WORD_MAX).text);
	if (*stack->path)
		add(text, " on %s", stack_text_fit(stack->path, SENTENCE_NAME_MAX).text);
	else if (*stack->descriptor)
		add(text, " (%s)", stack_text_fit(stack->descriptor, WORD_MAX).text);
	return *stack->system_call || *stack->path || *stack->descriptor;
}

/* Returns the words that lead on to the place. */
static const char *add_activity(struct stack_text *text, const struct run_stack *stack)
{
	bool awaits_thread = run_stack_awaits_thread(stack);

	add(text, awaits_thread || text_matches(stack->state, "@(runnable|blocked|disk_io)")
			  ? "waited"
		  : strcmp(stack->state, "running") == 0 ? "ran"
							 : "was");
	if (stack->stack_ms >= 0)
		add(text, " %s", stack_text_ms(stack->stack_ms).text);
	if (awaits_thread) {
		add_thread(text, &stack->waited_for);
		return ", from ";
	}
	if (strcmp(stack->state, "runnable") == 0)
		add(text, " for a CPU");
	else if (add_system_call(text, stack))
		return ", from ";
	else if (strcmp(stack->state, "disk_io") == 0)
		add(text, " for the disk");
	return " in ";
}

struct stack_text stack_activity_text(const struct run_stack *stack)
{
	struct stack_text text = { "" };

	add_activity(&text, stack);
	return text;
}

struct stack_text stack_sentence(const struct run_stack *stack)
{
	struct stack_text text = { "" };

	add_place(&text, add_activity(&text, stack), stack->place, &stack->stack);
	return text;
}

size_t stack_level_count(const struct run_stack *stack)
{
	return stack->stack.count +
	       (run_stack_awaits_thread(stack) ? 1 + stack->waited_for.stack.count : 0);
}

const struct run_stack_frame *stack_level_frame(const struct run_stack *stack, size_t level)
{
	if (level < stack->stack.count)
		return &stack->stack.at[stack->stack.count - 1 - level];
	return LIST_GET(stack->waited_for.stack, stack_level_count(stack) - 1 - level);
}

struct stack_text stack_level_text(const struct run_stack *stack, size_t level)
{
	const struct run_stack_frame *frame = stack_level_frame(stack, level);
	struct stack_text text = { "" };

	if (frame)
		return stack_frame_text(frame);
	add(&text, "[waiting for %s]", stack_thread_text(&stack->waited_for).text);
	return text;
}

struct stack_text stack_rest_text(const struct run_stacks *stacks, const char *cause)
{
	struct stack_text text = { "" };

	if (stacks->main.stack.count > 0)
		add(&text, "[other stacks]");
	else
		add(&text, "[no stack: %s]", stack_text_fit(cause, WORD_MAX).text);
	return text;
}
