/* The override tool, which decides for each call what to apply and what to revert. */
#include "gl-tools/overrides/apply.h"

#include "gl-tools/base/tool.h"
#include "gl-tools/gl/programs.h"
#include "gl-tools/overrides/raster.h"
#include "gl-tools/overrides/simple-fragment.h"
#include "gl-tools/overrides/small-textures.h"

#define CUTS_DRAWS (BIT(OVERRIDE_NO_DRAW) | BIT(OVERRIDE_ONE_TRIANGLE))

/* The tool's mode is the bits of the overrides that are in use, and these. */
#define MODE_KEEPS_OBJECTS BIT(MARK_BITS)
#define MODE_ALL_DRAWS BIT(MARK_BITS + 1)

static struct tool_plan planned;
static _Atomic uint32_t active;
/* It is odd while any tool changes draws. At other times, programs are relinked unseen. */
static _Atomic uint32_t generation;
static _Atomic uint8_t last_reasons[MARKS];

struct override_history {
	uint32_t generation; /* the last that the context has seen */
	uint32_t used;       /* the overrides applied since their GL objects were last deleted */
};

static struct context_data history_data = { .size = sizeof(struct override_history) };

/* no-draw and one-triangle use these only for draws whose call cannot be skipped. */
static const struct override_ops {
	enum unsupported_reason (*apply)(struct gl_context *context);
	void (*revert)(struct gl_context *context);
} methods[MARKS] = {
	[OVERRIDE_SCISSOR] = { scissor_apply, scissor_revert },
	[OVERRIDE_NO_BLEND] = { no_blend_apply, no_blend_revert },
	[OVERRIDE_NO_DRAW] = { discard_apply, discard_revert },
	[OVERRIDE_NO_DEPTH] = { no_depth_apply, no_depth_revert },
	[OVERRIDE_WIREFRAME] = { wireframe_apply, wireframe_revert },
	[OVERRIDE_SIMPLE_FRAGMENT] = { simple_fragment_apply, simple_fragment_revert },
	[OVERRIDE_SMALL_TEXTURES] = { small_textures_apply, small_textures_revert },
	[OVERRIDE_ONE_TRIANGLE] = { discard_apply, discard_revert },
};

uint32_t overrides_in_use(void)
{
	return active | contexts_summary().applied;
}

static void note_unsupported(uint32_t overrides, enum unsupported_reason reason)
{
	for (enum override override = 0; overrides >> override; override++)
		if (overrides & BIT(override))
			last_reasons[override] = (uint8_t)reason;
}

static void revert(struct gl_context *context, uint32_t overrides)
{
	overrides &= context ? context->status->applied : 0;
	for (enum override override = 0; overrides >> override; override++)
		if (overrides & BIT(override))
			methods[override].revert(context);
	if (overrides)
		context->status->applied &= ~overrides;
}

void overrides_revert(void)
{
	revert(context_known(), ALL_OVERRIDES);
}

static void apply(struct gl_context *context, uint32_t overrides, uint32_t own)
{
	struct override_history *history = context_data(context, &history_data);
	uint32_t failed;

	/* Set the bits before reading `active`, so that a switch-off cannot miss this thread. */
	context->status->applied |= overrides;
	history->used |= overrides;
	failed = overrides & ~(active | own);
	for (enum override override = 0; overrides >> override; override++) {
		enum unsupported_reason reason;

		if (!(overrides & ~failed & BIT(override)))
			continue;
		reason = methods[override].apply(context);
		if (reason) {
			note_unsupported(BIT(override), reason);
			failed |= BIT(override);
		}
	}
	if (failed)
		context->status->applied &= ~failed;
}

/* Drops what the context has left from an earlier generation. */
static struct gl_context *refreshed(struct gl_context *context)
{
	struct override_history *history = context ? context_data(context, &history_data) : NULL;

	if (!history || history->generation == generation)
		return context;
	revert(context, ALL_OVERRIDES);
	programs_release(context);
	simple_fragment_release(context);
	context->in_feedback = context->in_condition = false;
	history->generation = generation;
	return context;
}

struct gl_context *overrides_context(void)
{
	return refreshed(context_get());
}

static uint32_t allowed_by_list(const struct call *call, uint32_t wanted)
{
	struct list_facts facts = call_list_facts(call);

	if (!facts.may_draw)
		return 0;
	note_unsupported(wanted & facts.excluded, UNSUPPORTED_LIST_STATE);
	return wanted & ~facts.excluded;
}

static void skip_draw(const struct call *call)
{
}

/* It changes a copy, because the other tools must see the program's own arguments. */
static void invoke_shortened(const struct call *call)
{
	const struct function_info *info = call->info;
	struct call shorter = *call;

	shorter.arguments[info->vertices].word =
		(uintptr_t)MIN((GLsizei)call->arguments[info->vertices].word, 3);
	if (info->instances >= 0)
		shorter.arguments[info->instances].word =
			(uintptr_t)MIN((GLsizei)call->arguments[info->instances].word, 1);
	shorter.invoke(&shorter);
}

static void before_draw(struct gl_context *context, struct call *call)
{
	uint32_t wanted = active | call->overrides;

	if (!context) {
		note_unsupported(wanted, UNSUPPORTED_NO_CONTEXT);
		return;
	}
	if (context->in_feedback) {
		note_unsupported(wanted & (CUTS_DRAWS | BIT(OVERRIDE_SIMPLE_FRAGMENT)),
				 UNSUPPORTED_FEEDBACK);
		wanted &= ~(CUTS_DRAWS | BIT(OVERRIDE_SIMPLE_FRAGMENT));
	}
	if (wanted & BIT(OVERRIDE_NO_DRAW))
		wanted &= ~BIT(OVERRIDE_ONE_TRIANGLE);
	if (call->info->role == ROLE_CALL_LIST || call->info->role == ROLE_CALL_LISTS)
		wanted = allowed_by_list(call, wanted);
	if (call->info->role == ROLE_DRAW && wanted & CUTS_DRAWS) {
		if (wanted & BIT(OVERRIDE_NO_DRAW) || call->info->vertices < 0) {
			call->substitute = skip_draw;
			return;
		}
		call->substitute = invoke_shortened;
		wanted &= ~CUTS_DRAWS;
	}
	revert(context, ~wanted);
	if (wanted & ~context->status->applied && context_get())
		apply(context, wanted & ~context->status->applied, call->overrides);
}

static void before(struct call *call)
{
	const struct function_info *info = call->info;
	struct gl_context *context = context_known();

	if (info->role == ROLE_RELINK)
		programs_note_change((GLuint)call->arguments[0].word);
	if (call->inside)
		return;
	if (info->role != ROLE_NONE)
		context = refreshed(context ? context : context_get());
	if (info->role >= ROLE_DRAW && info->role <= ROLE_CALL_LISTS) {
		before_draw(context, call);
		return;
	}
	revert(context, info->reverts);
	if (context && info->role == ROLE_BIND_TEXTURE)
		small_textures_release_name(context, (GLuint)call->arguments[1].word);
	if (context && (info->role == ROLE_BEGIN_FEEDBACK || info->role == ROLE_END_FEEDBACK))
		context->in_feedback = info->role == ROLE_BEGIN_FEEDBACK;
	if (context && (info->role == ROLE_BEGIN_CONDITION || info->role == ROLE_END_CONDITION))
		context->in_condition = info->role == ROLE_BEGIN_CONDITION;
}

static void cleanup(void)
{
	struct gl_context *context = context_known();
	struct override_history *history = context ? context_data(context, &history_data) : NULL;
	uint32_t spare =
		history ? history->used & (CUTS_DRAWS | (BIT(OVERRIDE_SMALL_TEXTURES) & ~active))
			: 0;

	if (!history || (history->generation == generation && !spare) || shim->inside() ||
	    !context_get())
		return;
	revert(refreshed(context), ALL_OVERRIDES);
	discard_release(context);
	if (spare & BIT(OVERRIDE_SMALL_TEXTURES))
		small_textures_release(context);
	history->used &= ~spare;
}

static void finish_frame(struct shim_frame *frame)
{
	frame->extras.marks |= (uint16_t)active;
	frame->extras.depth_tested_pixels = depth_tested_pixels;
	depth_tested_pixels = 0;
}

/* An override's calls are diverted before it comes on, and until every thread has reverted it. */
static uint32_t plan(struct tool_plan *plan)
{
	uint32_t overrides = plan->overrides | overrides_in_use();

	plan->changes_draws |= overrides != 0;
	planned = *plan;
	return overrides | (plan->changes_draws ? MODE_KEEPS_OBJECTS : 0) |
	       (plan->has_call_overrides ? MODE_ALL_DRAWS : 0);
}

static bool wants(uint32_t mode, unsigned int function)
{
	const struct function_info *info = &function_infos[function];

	return info->reverts & mode || (mode & MODE_KEEPS_OBJECTS && info->role >= ROLE_RELINK) ||
	       (mode & MODE_ALL_DRAWS && info->work == WORK_DRAW);
}

static void switch_as_planned(void)
{
	generation += generation % 2 != planned.changes_draws;
	active = planned.overrides;
}

const struct tool override_tool = {
	.plan = plan,
	.wants = wants,
	.before = before,
	.finish_frame = finish_frame,
	.on = { [EVENT_PLAN_APPLIED] = switch_as_planned,
		[EVENT_CLEANUP] = cleanup,
		[EVENT_FRAME_ENDS] = overrides_revert,
		[EVENT_WITHDRAW] = overrides_revert },
	.context_data = { &history_data, &programs_data, &raster_data, &simple_fragment_data,
			  &small_textures_data },
};

bool overrides_are_supported(uint32_t overrides, uint8_t ret[static MARKS])
{
	const struct gl_context *context = overrides && !shim->inside() ? context_get() : NULL;
	bool are_supported = true;

	for (enum override override = 0; override < MARKS; override++) {
		ret[override] = SUPPORTED;
		if (!(overrides & BIT(override)))
			continue;
		if (!context)
			ret[override] = UNSUPPORTED_NO_CONTEXT;
		else if (override == OVERRIDE_WIREFRAME && !context->has_polygon_mode)
			ret[override] = UNSUPPORTED_NO_POLYGON_MODE;
		else if (override == OVERRIDE_SIMPLE_FRAGMENT && !context->has_shaders)
			ret[override] = UNSUPPORTED_TOO_OLD;
		are_supported &= !ret[override];
	}
	return are_supported;
}

void overrides_list_unsupported(uint32_t overrides, uint8_t ret[static MARKS])
{
	for (enum override override = 0; override < MARKS; override++)
		ret[override] = overrides & BIT(override) ? last_reasons[override] : SUPPORTED;
}

void overrides_clear_unsupported(void)
{
	note_unsupported(ALL_OVERRIDES, SUPPORTED);
}
