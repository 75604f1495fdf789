/* Validates the stack sampler's reports, and builds the JSON of stacks and their frames. */
#include "common/model/stack-report.h"

#include <inttypes.h>
#include <string.h>

#include "common/util/json-number.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define NO_STACK_ROW(id, key, message) { key, message },
static const struct {
	const char *key, *message;
} reasons[] = { NO_STACK_TABLE(NO_STACK_ROW) };

static const char *const state_names[THREAD_STATES] = { "running", "runnable", "blocked",
							"disk_io" };
static const char *const origin_names[CODE_ORIGINS] = { "own", "library", "system" };

const char *no_stack_message(enum no_stack reason)
{
	return reasons[reason].message;
}

const char *stack_report_text(const struct stack_report *report, report_text text)
{
	const char *all = (const char *)(report->frames + report->frame_count);

	/* An offset into the middle of a character would give invalid UTF-8. */
	return text > 0 && text < report->text_size && (all[text] & 0xC0) != 0x80 ? all + text : "";
}

/* No two threads share frames, so the number of frames bounds the size of the JSON. */
static bool takes_next_frames(const struct reported_thread *thread, uint32_t *taken)
{
	if (thread->frame_count > STACK_FRAMES_MAX ||
	    (thread->frame_count > 0 && thread->first_frame != *taken))
		return false;
	*taken += thread->frame_count;
	return true;
}

bool stack_report_accept(struct stack_report *report, size_t size)
{
	uint32_t taken = 0;
	char *text;

	if (size < sizeof(*report) || report->magic != STACKS_MAGIC ||
	    report->no_stack > HAS_STACK || report->stack_count > HITCH_STACKS_MAX ||
	    (report->no_stack == HAS_STACK && report->stack_count == 0) ||
	    report->frame_count > REPORT_FRAMES_MAX || report->text_size == 0 ||
	    report->text_size > REPORT_TEXT_MAX ||
	    size != sizeof(*report) + report->frame_count * sizeof(*report->frames) +
			    report->text_size)
		return false;
	for (size_t i = 0; i < report->stack_count; i++)
		if (report->stacks[i].state >= THREAD_STATES ||
		    report->stacks[i].time_us > report->sampled_us ||
		    !takes_next_frames(&report->stacks[i].thread, &taken) ||
		    !takes_next_frames(&report->stacks[i].awaited, &taken))
			return false;
	for (size_t i = 0; i < report->frame_count; i++)
		if (report->frames[i].origin >= CODE_ORIGINS)
			return false;
	text = (char *)(report->frames + report->frame_count);
	if (taken != report->frame_count || text[report->text_size - 1] != '\0')
		return false;
	for (size_t at = 0, length; at < report->text_size; at += length + 1) {
		length = strlen(text + at);
		if (length >= REPORT_STRING_SIZE)
			return false;
		text_make_valid(text + at);
	}
	return true;
}

static json_t *text_json(const struct stack_report *report, report_text text)
{
	const char *string = stack_report_text(report, text);

	return *string ? json_string(string) : json_null();
}

/* clang-format off */
static json_t *frames_json(const struct stack_report *report, const struct reported_thread *thread)
{
	const struct reported_frame *first =
		report->frames + (thread->frame_count ? thread->first_frame : 0);
	json_t *list = json_array();

	for (const struct reported_frame *f = first; f < first + thread->frame_count; f++)
		json_array_append_new(list, json_pack("{so so so so so so sb ss}",
			"function", text_json(report, f->function),
			"file", text_json(report, f->file),
			"directory", text_json(report, f->directory),
			"line", f->line ? json_integer(f->line) : json_null(),
			"module", text_json(report, f->module),
			"offset", f->module ? json_sprintf("0x%" PRIx64, f->offset) : json_null(),
			"inlined", f->is_inlined != 0,
			"origin", origin_names[f->origin]));
	return list;
}

static json_t *awaited_json(const struct stack_report *report, const struct reported_stack *stack)
{
	json_t *regions;

	if (!stack->awaited.tid)
		return json_null();
	regions = json_array();
	for (size_t i = 0; i < REGION_DEPTH_MAX && stack->awaited_regions[i]; i++)
		json_array_append_new(regions,
				      json_string(stack_report_text(report, stack->awaited_regions[i])));
	return json_pack("{sI so sb so so so}",
		"tid", (json_int_t)stack->awaited.tid,
		"name", text_json(report, stack->awaited.name),
		"held_lock", stack->awaited_held_lock != 0,
		"place", text_json(report, stack->awaited.place),
		"stack", frames_json(report, &stack->awaited),
		"regions", regions);
}

json_t *reported_stack_json(const struct stack_report *report, const struct reported_stack *stack)
{
	return json_pack("{so so so so ss so so so so}",
		"stack", frames_json(report, &stack->thread),
		"place", text_json(report, stack->thread.place),
		"stack_ms", value_number(stack->time_us / 1000.0),
		"stack_percent", value_number(100.0 * stack->time_us / MAX(report->sampled_us, 1)),
		"state", state_names[stack->state],
		"system_call", text_json(report, stack->system_call),
		"path", text_json(report, stack->path),
		"descriptor", text_json(report, stack->descriptor),
		"waited_for", awaited_json(report, stack));
}

static json_t *cpu_users_json(const struct stack_report *report)
{
	const struct reported_cpu_user *users = report->cpu_users;
	json_t *list = users->pid ? json_array() : json_null();

	for (size_t i = 0; i < HITCH_CPU_USERS_MAX && users[i].pid; i++)
		json_array_append_new(list, json_pack("{sI so so}",
			"pid", (json_int_t)users[i].pid,
			"name", text_json(report, users[i].name),
			"time_ms", value_number(users[i].time_us / 1000.0)));
	return list;
}
/* clang-format on */

void stack_report_add_keys(json_t *object, const struct stack_report *report, enum no_stack reason)
{
	static const char *const keys[] = { "stack",         "place",      "stack_ms",
					    "stack_percent", "state",      "system_call",
					    "path",          "descriptor", "waited_for",
					    "other_stacks",  "cpu_users",  "no_stack" };
	json_t *others;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		json_object_set_new(object, keys[i], json_null());
	reason = report ? report->no_stack : reason;
	if (reason != HAS_STACK)
		json_object_set_new(object, "no_stack",
				    json_pack("{ss ss}", "reason", reasons[reason].key, "message",
					      reasons[reason].message));
	if (!report)
		return;
	if (reason == HAS_STACK)
		json_object_update_new(object, reported_stack_json(report, report->stacks));
	others = json_array();
	for (size_t i = reason == HAS_STACK; i < report->stack_count; i++)
		json_array_append_new(others, reported_stack_json(report, &report->stacks[i]));
	json_object_set_new(object, "other_stacks", others);
	json_object_set_new(object, "cpu_users", cpu_users_json(report));
}
