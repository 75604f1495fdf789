/* Lays stacks out as frames and strings, and words the place in the program that each leads to. */
#include "stack-sampler/reports/writer.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/socket.h>

#include "common/util/clock.h"
#include "common/util/text.h"
#include "stack-sampler/unwinding/origin.h"

#define SEND_TIMEOUT_MS 5000
#define NAME_SIZE_MAX 512
#define PLACE_NAME "%.300s"
/* Of a long run of the system's frames, as in a shader compiler, this many at each end are kept. */
#define SYSTEM_FRAMES_KEPT 16

struct report_writer *report_writer_new(void)
{
	_cleanup_free_ struct report_writer *writer = malloc(sizeof(*writer));

	return writer && (writer->report = malloc(STACK_REPORT_SIZE_MAX)) ? take_ptr(writer) : NULL;
}

void report_writer_free(struct report_writer *writer)
{
	free(writer->report);
	free(writer);
}

void report_begin(struct report_writer *writer, enum no_stack no_stack, uint64_t sampled_ns)
{
	*writer->report = (struct stack_report){
		.magic = STACKS_MAGIC,
		.no_stack = no_stack,
		.sampled_us = (uint32_t)MIN(sampled_ns / NS_PER_US, UINT32_MAX),
		.text_size = 1,
	};
	writer->text[0] = '\0';
}

static report_text add_cut_text(struct report_writer *writer, const char *text, size_t size_max)
{
	uint32_t *used = &writer->report->text_size;
	char copy[REPORT_STRING_SIZE];
	const char *known;
	size_t size;

	if (!text || !*text)
		return 0;
	text_copy(copy, MIN(size_max, sizeof(copy)), text);
	size = strlen(copy) + 1;
	known = memmem(writer->text, *used, copy, size);
	if (known)
		return (report_text)(known - writer->text);
	if (*used + size > REPORT_TEXT_MAX)
		return 0;
	memcpy(writer->text + *used, copy, size);
	*used += (uint32_t)size;
	return *used - (uint32_t)size;
}

report_text report_add_text(struct report_writer *writer, const char *text)
{
	return add_cut_text(writer, text, REPORT_STRING_SIZE);
}

static const char *file_of(const struct code_frame *frame)
{
	const char *slash = frame->path ? strrchr(frame->path, '/') : NULL;

	return slash ? slash + 1 : frame->path;
}

static void add_frame(struct report_writer *writer, const struct code_frame *frame)
{
	const char *file = file_of(frame);

	writer->report->frames[writer->report->frame_count++] = (struct reported_frame){
		.function = add_cut_text(writer, frame->function, NAME_SIZE_MAX),
		.file = report_add_text(writer, file),
		.directory = file > frame->path ? add_cut_text(writer, frame->path,
							       MAX((size_t)(file - frame->path), 2))
						: 0,
		.module = report_add_text(writer, frame->module),
		.line = frame->line,
		.origin = frame->origin,
		.is_inlined = frame->is_inlined,
		.offset = frame->offset,
	};
}

/* Running code is named by its function's start, so that all its hitches have one place. */
static void append_frame(char *text, size_t size, const struct code_frame *frame, bool is_running)
{
	char part[REPORT_STRING_SIZE / 2];

	if (frame->function && frame->line)
		snprintf(part, sizeof(part), PLACE_NAME " (%.150s:%u)", frame->function,
			 file_of(frame), frame->line);
	else if (frame->function)
		snprintf(part, sizeof(part), PLACE_NAME " (%.150s)", frame->function,
			 file_of(frame) ?: frame->module);
	else if (frame->module)
		snprintf(part, sizeof(part), "%.150s+0x%" PRIx64, frame->module,
			 is_running ? frame->function_start : frame->offset);
	else
		return;
	text_append(text, size, ", from ", part);
}

static const struct code_frame *find_frame(const struct code_frame *from,
					   const struct code_frame *end, enum code_origin origin,
					   bool must_have_name)
{
	while (from < end && (from->origin != origin || (must_have_name && !from->function)))
		from++;
	return from < end ? from : NULL;
}

static report_text add_place(struct report_writer *writer, const struct stack_group *group)
{
	const struct code_frame *first = group->frames, *end = first + group->frame_count;
	const struct code_frame *own = find_frame(first, end, CODE_OWN, false);
	/* A program with no lines says little, and the library that it called may say more. */
	const struct code_frame *library =
		own && own->line ? NULL : find_frame(first, own ?: end, CODE_LIBRARY, true);
	const struct code_frame *other = first;
	char text[REPORT_STRING_SIZE] = "";

	if (library)
		append_frame(text, sizeof(text), library, false);
	/* A thread of a driver has only the system's frames. */
	while (other + 1 < end && !module_is_driver(other->module) && other->origin == CODE_SYSTEM)
		other++;
	if (!own && !library)
		own = other + 1 < end ? other : first;
	if (own)
		append_frame(text, sizeof(text), own,
			     own == first && !group->example->sample->is_blocked);
	return report_add_text(writer, text);
}

static struct reported_thread add_thread(struct report_writer *writer,
					 const struct sampled_thread *thread,
					 const struct stack_group *group)
{
	struct reported_thread added = { (uint32_t)thread->tid,
					 report_add_text(writer, thread->stat.name),
					 .first_frame = writer->report->frame_count };
	size_t system = 0, skipped = 0;

	if (!group->example || !group->frames)
		return added;
	added.place = add_place(writer, group);
	while (system < group->frame_count && group->frames[system].origin == CODE_SYSTEM)
		system++;
	if (group->frame_count > STACK_FRAMES_MAX)
		skipped = MIN(group->frame_count - STACK_FRAMES_MAX,
			      SUB_OR_ZERO(system, 2 * (size_t)SYSTEM_FRAMES_KEPT));
	for (size_t i = 0; i < group->frame_count && added.frame_count < STACK_FRAMES_MAX; i++) {
		if (i >= SYSTEM_FRAMES_KEPT && i < SYSTEM_FRAMES_KEPT + skipped)
			continue;
		add_frame(writer, &group->frames[i]);
		added.frame_count++;
	}
	return added;
}

static report_text add_call(struct report_writer *writer, const struct kernel_entry *call)
{
	char name[32];

	if (!call->type || *call->type->name)
		return report_add_text(writer, call->type ? call->type->name : NULL);
	snprintf(name, sizeof(name), "system call %ld", call->number);
	return report_add_text(writer, name);
}

void report_add_stack(struct report_writer *writer, const struct stack_group *group,
		      enum thread_state state, const struct awaited_thread *awaited)
{
	struct reported_stack *stack = &writer->report->stacks[writer->report->stack_count++];
	const struct stack_sample *sample = group->example->sample;

	stack->time_us = (uint32_t)MIN(group->time_ns / NS_PER_US, writer->report->sampled_us);
	stack->state = state;
	stack->thread = add_thread(writer, group->example->seen->thread, group);
	/* A stack that stands for many calls is not in any one's system call. */
	if (group->frames == group->example->stack->frames || sample->is_blocked ||
	    sample->is_on_disk) {
		stack->system_call = add_call(writer, &sample->call);
		stack->path = report_add_text(writer, sample->path);
		stack->descriptor = report_add_text(writer, sample->descriptor);
	}
	if (!awaited || !awaited->thread)
		return;
	stack->awaited = add_thread(writer, awaited->thread, &awaited->group);
	stack->awaited_held_lock = awaited->held_lock;
	sample = awaited->group.example ? awaited->group.example->sample : NULL;
	for (size_t i = 0, named = 0; sample && i < sample->region_count; i++)
		if (*sample->regions[i].name)
			stack->awaited_regions[named++] =
				report_add_text(writer, sample->regions[i].name);
}

bool report_send(struct report_writer *writer, int socket)
{
	struct stack_report *report = writer->report;
	char *text = (char *)(report->frames + report->frame_count);
	size_t size = (size_t)(text - (char *)report) + report->text_size;

	memcpy(text, writer->text, report->text_size);
	while (send(socket, report, size, MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		if (errno != EAGAIN ||
		    poll(&(struct pollfd){ socket, POLLOUT, 0 }, 1, SEND_TIMEOUT_MS) <= 0)
			return false;
	return true;
}
