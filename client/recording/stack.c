/* Decodes a hitch's stacks from JSON, and divides its time among them. */
#include "client/recording/stack.h"

#include <math.h>

#include "common/util/macros.h"
#include "common/util/text.h"

/* Shares that add up to this lack the rest only because each was rounded. */
#define WHOLE_PERCENT 99.5

/* clang-format off */
static const struct json_field frame_fields[] = {
	FIELD_AT(run_stack_frame, json, NULL),
	FIELDS(run_stack_frame, function, file, module, offset, origin, line, inlined), { 0 },
}, cpu_user_fields[] = {
	FIELDS(run_cpu_user, name, pid, time_ms), { 0 },
};

const struct json_field run_stack_fields[] = {
	FIELDS(run_stack, place, state, system_call, path, descriptor, stack_ms, stack_percent,
	       waited_for.tid, waited_for.name, waited_for.place, waited_for.held_lock),
	FIELD_AT(run_stack, waited_for.json, "waited_for"),
	FIELD_LIST(run_stack, stack, frame_fields, SIZE_MAX),
	FIELD_LIST(run_stack, waited_for.stack, frame_fields, SIZE_MAX),
	FIELD_LIST(run_stack, waited_for.regions, text_fields, SIZE_MAX), { 0 },
};

const struct json_field run_stacks_fields[] = {
	FIELDS(run_stacks, no_stack.reason, no_stack.message),
	FIELD_STRUCT(run_stacks, main, NULL, run_stack_fields),
	FIELD_LIST(run_stacks, other_stacks, run_stack_fields, SIZE_MAX),
	FIELD_LIST(run_stacks, cpu_users, cpu_user_fields, SIZE_MAX), { 0 },
};
/* clang-format on */

static void limit_frames(struct run_stack *stack)
{
	stack->stack.count = MIN(stack->stack.count, RUN_STACK_FRAMES_MAX);
	stack->waited_for.stack.count = MIN(stack->waited_for.stack.count, RUN_STACK_FRAMES_MAX);
}

int run_stack_decode(const json_t *json, struct run_stack *ret)
{
	int r = fields_decode(run_stack_fields, json, ret);

	limit_frames(ret);
	return r;
}

int run_stacks_decode(const json_t *hitch, struct run_stacks *ret)
{
	int r = fields_decode(run_stacks_fields, hitch, ret);

	/* After a failure, the last elements have not even their defaults. */
	while (ret->other_stacks.count > (r < 0 ? 0 : RUN_OTHER_STACKS_MAX))
		run_stack_done(&ret->other_stacks.at[--ret->other_stacks.count]);
	limit_frames(&ret->main);
	FOR_EACH_ELEMENT(other, ret->other_stacks)
		limit_frames(other);
	return r;
}

void run_stack_done(struct run_stack *stack)
{
	fields_free(run_stack_fields, stack);
}

void run_stacks_done(struct run_stacks *stacks)
{
	fields_free(run_stacks_fields, stacks);
}

const char *run_stacks_excuse(const struct run_stacks *stacks)
{
	const char *reason = stacks->no_stack.reason, *message = stacks->no_stack.message;

	if (stacks->main.stack.count > 0 || text_matches(reason, "@(off|hidden)"))
		return NULL;
	return *message ? message : *reason ? reason : NULL;
}

static double percent_of(const struct run_stack *stack)
{
	return stack->stack.count > 0 ? fmin(fmax(stack->stack_percent, 0), 100) : 0;
}

size_t run_stacks_divide(const struct run_stacks *stacks, uint64_t total,
			 struct run_stack_share ret[static RUN_STACK_SHARES_MAX])
{
	double others = 0, first = percent_of(&stacks->main), whole, sum = 0;
	uint64_t given = 0;
	size_t count = 0;

	FOR_EACH_ELEMENT(other, stacks->other_stacks)
		others += percent_of(other);
	if (stacks->main.stack.count > 0 && first == 0)
		first = fmax(100 - others, 0);
	whole = first + others >= WHOLE_PERCENT ? first + others : 100;
	for (size_t i = 0; i <= stacks->other_stacks.count; i++) {
		const struct run_stack *stack = i ? &stacks->other_stacks.at[i - 1] : &stacks->main;
		uint64_t end;

		/* Rounding the running sum loses nothing of the total. */
		sum += i ? percent_of(stack) : first;
		end = (uint64_t)round((double)total * fmin(sum / whole, 1));
		if (end > given)
			ret[count++] = (struct run_stack_share){ stack, end - given };
		given = end;
	}
	if (given < total)
		ret[count++] = (struct run_stack_share){ NULL, total - given };
	return count;
}
