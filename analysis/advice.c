#include "analysis/advice.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>

#include "common/macros.h"
#include "common/overrides.h"

#define FRAMES_MIN 3
#define HABIT_PERCENT 25
#define EVERY_FRAME_PERCENT 90
#define MANY_DRAWS 100
#define SMALL_DRAW_VERTICES 100
#define REDUNDANT_MIN 20
#define REDUNDANT_PERCENT 25
#define MANY_CHANGES 200
#define CHANGES_PER_DRAW 25
#define MANY_PRIMITIVES 10000
#define POOR_REUSE 2.5 /* runs of the vertex shader for a triangle, where 3 is no reuse */
#define MANY_PLAIN_VERTICES 100000
#define MANY_VERTEX_RUNS 50000
#define THROTTLED_PERCENT 10
#define COSTS_NOTHING 1.2
#define FRAGMENTS_MATTER 0.7
#define OVERDRAW 2
#define LAYERED_DRAWS 4

#define VERTEX_RUNS (PER_FRAME_PIPELINE + PIPELINE_VERTEX_SHADERS)
#define FRAGMENT_RUNS (PER_FRAME_PIPELINE + PIPELINE_FRAGMENT_SHADERS)

static double mean(const struct advice_evidence *evidence, size_t metric)
{
	return counter_tally_mean(&evidence->counters, metric);
}

/* A few frames of loading are no habit, however short the run. */
static double percent_of_frames(double some, double all)
{
	return some >= FRAMES_MIN ? 100 * some / all : 0;
}

static double percent_with(const struct advice_evidence *evidence, size_t metric)
{
	return percent_of_frames(evidence->counters.of[metric].above_zero,
				 evidence->counters.of[metric].known);
}

static _printf_(2, 3) bool say(struct advice *advice, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(advice->finding, sizeof(advice->finding), format, arguments);
	va_end(arguments);
	return true;
}

static bool buffers_in_loop(const struct advice_evidence *evidence, struct advice *ret)
{
	double percent = percent_with(evidence, COUNT_BUFFER_CREATIONS);
	double count = mean(evidence, COUNT_BUFFER_CREATIONS);

	*ret = (struct advice){
		"buffers-in-loop",
		"Create buffers once, and refill them with glBufferSubData or through a mapping.",
		.figures = { { "frames_percent", percent }, { "buffer_creations", count } },
	};
	return percent >= HABIT_PERCENT &&
	       say(ret, "Buffers are created in %.0f%% of the frames, %.1f a frame.", percent,
		   count);
}

static bool shaders_in_loop(const struct advice_evidence *evidence, struct advice *ret)
{
	double percent = percent_of_frames(evidence->counters.frames_with_shaders,
					   evidence->counters.frames);
	double compiles = mean(evidence, COUNT_COMPILES), links = mean(evidence, COUNT_LINKS);

	*ret = (struct advice){
		"shaders-in-loop",
		"Compile and link while loading, and keep the programs.",
		.figures = { { "frames_percent", percent },
			     { "shader_compiles", compiles },
			     { "program_links", links } },
	};
	return percent >= HABIT_PERCENT &&
	       say(ret,
		   "Shaders are built in %.0f%% of the frames: %.1f compiles and %.1f links a "
		   "frame.",
		   percent, compiles, links);
}

static bool first_draws(const struct advice_evidence *evidence, struct advice *ret)
{
	*ret = (struct advice){
		"first-draws",
		"Linking early is not enough. Draw once with each program while loading, with the "
		"state and formats that it will meet.",
		.figures = { { "first_draw_hitches", evidence->first_draw_hitches },
			     { "shader_compile_hitches", evidence->shader_hitches },
			     { "shader_compile_lost_ms", evidence->shader_lost_ms } },
	};
	return evidence->first_draw_hitches > 0 &&
	       say(ret,
		   "The driver finishes compiling a shader at the first draw with its program. "
		   "That "
		   "caused %.0f of the %.0f shader_compile hitches.",
		   evidence->first_draw_hitches, evidence->shader_hitches);
}

static bool error_checks(const struct advice_evidence *evidence, struct advice *ret)
{
	double percent = percent_with(evidence, COUNT_ERROR_GETS);
	double count = mean(evidence, COUNT_ERROR_GETS);

	*ret = (struct advice){
		"get-error",
		"Each call makes a threaded driver catch up. Use a KHR_debug callback, or check "
		"only in debug builds.",
		.figures = { { "frames_percent", percent }, { "error_gets", count } },
	};
	return percent >= EVERY_FRAME_PERCENT &&
	       say(ret, "glGetError is called in %.0f%% of the frames, %.1f times a frame.",
		   percent, count);
}

static bool small_draws(const struct advice_evidence *evidence, struct advice *ret)
{
	double draws = mean(evidence, COUNT_DRAWS) - mean(evidence, COUNT_UNSIZED_DRAWS);
	double size = draws > 0 ? mean(evidence, COUNT_VERTICES) / draws : NAN;

	*ret = (struct advice){
		"small-draws",
		"Merge the draws that share their state, or use instancing or glMultiDraw.",
		.figures = { { "draw_calls", draws }, { "vertices_per_draw", size } },
	};
	return draws >= MANY_DRAWS && size < SMALL_DRAW_VERTICES &&
	       say(ret, "There are many small draws: %.0f a frame, of %.1f vertices each.", draws,
		   size);
}

static bool redundant_state(const struct advice_evidence *evidence, struct advice *ret)
{
	double redundant = mean(evidence, PER_FRAME_REDUNDANT);
	double changes = mean(evidence, COUNT_STATE_CHANGES), draws = mean(evidence, COUNT_DRAWS);

	*ret = (struct advice){
		"redundant-state",
		"Remember what is set, and skip the calls that would change nothing.",
		.figures = { { "redundant_state_changes", redundant },
			     { "state_changes", changes },
			     { "draw_calls", draws } },
	};
	if (isnan(redundant))
		return changes >= MANY_CHANGES && changes >= CHANGES_PER_DRAW * draws &&
		       say(ret,
			   "%.0f state changes a frame serve %.0f draws, so many are likely "
			   "redundant. 'gpactl diagnose' counts those.",
			   changes, draws);
	return redundant >= REDUNDANT_MIN && 100 * redundant >= REDUNDANT_PERCENT * changes &&
	       say(ret, "%.0f of a frame's %.0f state changes are redundant: they set what is set.",
		   redundant, changes);
}

static bool vertex_reuse(const struct advice_evidence *evidence, struct advice *ret)
{
	double primitives = mean(evidence, PER_FRAME_PIPELINE + PIPELINE_PRIMITIVES);
	double each = primitives > 0 ? mean(evidence, VERTEX_RUNS) / primitives : NAN;
	double vertices = mean(evidence, COUNT_VERTICES);
	double indexed = mean(evidence, COUNT_INDEXED_VERTICES);

	*ret = (struct advice){
		"vertex-reuse",
		"Draw through indices, in an order that suits the vertex cache. A good mesh needs "
		"under 1 run a triangle.",
		.figures = { { "submitted_primitives", primitives },
			     { "vertex_runs_per_primitive", each },
			     { "vertices", vertices },
			     { "indexed_vertices", indexed } },
	};
	if (isnan(primitives))
		return vertices - indexed >= MANY_PLAIN_VERTICES && indexed < vertices / 10 &&
		       say(ret,
			   "%.0f vertices a frame are drawn without indices, so unless they are "
			   "strips or points, vertex reuse is poor.",
			   vertices - indexed);
	return primitives >= MANY_PRIMITIVES && each >= POOR_REUSE &&
	       say(ret,
		   "Vertex reuse is poor: the vertex shader runs %.1f times for each of %.0f "
		   "primitives a frame.",
		   each, primitives);
}

static bool vertex_load(const struct advice_evidence *evidence, struct advice *ret)
{
	double vertices = mean(evidence, VERTEX_RUNS), fragments = mean(evidence, FRAGMENT_RUNS);

	*ret = (struct advice){
		"vertex-load",
		"Most triangles are unseen or smaller than a pixel. Cull earlier, or use simpler "
		"meshes at a distance.",
		.figures = { { "vertex_shader_invocations", vertices },
			     { "fragment_shader_invocations", fragments } },
	};
	return vertices >= MANY_VERTEX_RUNS && vertices > fragments &&
	       say(ret, "More vertices than fragments are shaded: %.0f against %.0f a frame.",
		   vertices, fragments);
}

static bool read_backs(const struct advice_evidence *evidence, struct advice *ret)
{
	double percent = percent_with(evidence, PER_FRAME_READ_BACKS);
	double count = mean(evidence, PER_FRAME_READ_BACKS);

	*ret = (struct advice){
		"read-backs",
		"Each waits until the GPU has finished. Read into a pixel buffer, and map that a "
		"frame or two later.",
		.figures = { { "frames_percent", percent }, { "read_backs", count } },
	};
	return percent >= HABIT_PERCENT &&
	       say(ret, "There are synchronous read-backs in %.0f%% of the frames, %.1f a frame.",
		   percent, count);
}

static bool throttling(const struct advice_evidence *evidence, struct advice *ret)
{
	*ret = (struct advice){
		"throttling",
		"Its clock is held down, so check the cooling and the power limit before tuning "
		"the program.",
		.figures = { { "throttled_percent", evidence->throttled_percent } },
	};
	return evidence->throttled_percent >= THROTTLED_PERCENT &&
	       say(ret, "The GPU is throttled (%s) in %.0f%% of the samples.",
		   evidence->throttle_reason, evidence->throttled_percent);
}

/* The test also saves nothing where nothing is hidden, or where fragments are cheap. */
static bool depth_order(const struct advice_evidence *evidence, struct advice *ret)
{
	double pixels = mean(evidence, PER_FRAME_DEPTH_TESTED);
	double overdraw = pixels > 0 ? mean(evidence, FRAGMENT_RUNS) / pixels : NAN;
	bool has_layers = isnan(overdraw) ? mean(evidence, COUNT_DRAWS) >= LAYERED_DRAWS
					  : overdraw >= OVERDRAW;
	struct trial_comparison scissor =
		trials_compare(evidence->trials, evidence->trial_count, BIT(OVERRIDE_SCISSOR));
	struct trial_comparison no_depth =
		trials_compare(evidence->trials, evidence->trial_count, BIT(OVERRIDE_NO_DEPTH));
	double frame_ms = no_depth.baseline_ms;

	*ret = (struct advice){
		"depth-order",
		"Draw what is opaque from front to back, or lay down its depth first.",
		.figures = { { "frame_time_ms", frame_ms },
			     { "no_depth_test_frame_time_ms", no_depth.ratio * frame_ms },
			     { "scissor_frame_time_ms", scissor.ratio * frame_ms },
			     { "fragments_per_pixel", overdraw } },
	};
	return pixels > 0 && has_layers && scissor.ratio <= FRAGMENTS_MATTER &&
	       no_depth.ratio <= COSTS_NOTHING &&
	       say(ret,
		   "The depth test saves next to nothing (%.2f ms with it, %.2f ms without), "
		   "though fragments take %.0f%% of the frame: front-to-back order is poor.",
		   frame_ms, no_depth.ratio * frame_ms, 100 * (1 - scissor.ratio));
}

size_t advice_give(const struct advice_evidence *evidence, struct advice ret[static ADVICE_MAX])
{
	static __typeof__(throttling) *const rules[ADVICE_MAX] = {
		throttling,      shaders_in_loop, first_draws,  read_backs,
		buffers_in_loop, depth_order,     vertex_load,  vertex_reuse,
		small_draws,     redundant_state, error_checks,
	};
	size_t count = 0;

	for (size_t i = 0; i < ADVICE_MAX; i++)
		if (rules[i] == throttling || evidence->counters.frames >= FRAMES_MIN)
			count += rules[i](evidence, &ret[count]);
	return count;
}
