#include "analysis/verdict.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>

#include "common/macros.h"

/* Percentages of the baseline's frame time. */
#define HELPS_PERCENT 10
#define LEADS_PERCENT 5
/* A part of the fragments' time must be this much of it to dominate. */
#define DOMINANT_SHARE 0.3
/* For a primitive. A renderer may shade, and count, a whole block of 4x4 for the smallest. */
#define TINY_FRAGMENTS 16
#define BUSY_SHARE 0.6
#define ALWAYS_BUSY_SHARE 0.9
/* No limiter holds a program to over 500 frames a second, but a window system can. */
#define CAP_MIN_MS 2
/* Shares of the delay. A time that grows by less has absorbed it, or may have. */
#define ABSORBED_SHARE 0.5
#define MAYBE_ABSORBED_SHARE 0.75

struct estimate rounds_frame_ms(const struct rounds *rounds, enum experiment experiment)
{
	return estimate_of(rounds->frame_ms[experiment], rounds->count);
}

/* Round by round, so that a slow drift of the scene or of the machine cancels out. */
struct estimate rounds_saving(const struct rounds *rounds, enum experiment from, enum experiment to)
{
	double savings[ROUNDS_MAX];

	for (size_t i = 0; i < rounds->count; i++)
		savings[i] = 100 * (rounds->frame_ms[from][i] - rounds->frame_ms[to][i]) /
			     rounds->frame_ms[EXPERIMENT_BASELINE][i];
	return estimate_of(savings, rounds->count);
}

static _printf_(3, 4) struct verdict
	conclude(const char *bound, const char *dominant, const char *format, ...)
{
	struct verdict verdict = { bound, dominant, "", strcmp(bound, "unclear") == 0 };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(verdict.reason, sizeof(verdict.reason), format, arguments);
	va_end(arguments);
	return verdict;
}

static bool absorbs_delay(const struct rounds *rounds, enum experiment without,
			  enum experiment with)
{
	return rounds_frame_ms(rounds, with).value - rounds_frame_ms(rounds, without).value <
	       ABSORBED_SHARE * rounds->delay_ms;
}

static double outside_swap_ms(const struct rounds *rounds, enum experiment experiment, size_t round)
{
	return rounds->frame_ms[experiment][round] - rounds->swap_ms[experiment][round];
}

/* With no draws, what the delay adds to the time between two swaps, as a share of the delay. */
static struct estimate growth_outside_swap(const struct rounds *rounds)
{
	double shares[ROUNDS_MAX];

	for (size_t i = 0; i < rounds->count; i++)
		shares[i] = (outside_swap_ms(rounds, EXPERIMENT_NO_DRAW_DELAY, i) -
			     outside_swap_ms(rounds, EXPERIMENT_NO_DRAW, i)) /
			    rounds->delay_ms;
	return estimate_of(shares, rounds->count);
}

static double shortest_swap_ms(const struct rounds *rounds, enum experiment experiment)
{
	double shortest = NAN;

	for (size_t i = 0; i < rounds->count; i++)
		shortest = fmin(shortest, rounds->swap_ms[experiment][i]);
	return shortest;
}

enum slack {
	SLACK_NONE,
	SLACK_IN_SWAP,
	SLACK_OUTSIDE_SWAP,
};

/*
 * With no draws, which wait gives way to the delay. Equal frame times alone do not show that one
 * does: a busy machine holds up some swaps, by as much as the delay. A cap holds up all.
 */
static enum slack find_slack(const struct rounds *rounds, bool is_in_swap)
{
	bool is_absorbed = absorbs_delay(rounds, EXPERIMENT_NO_DRAW, EXPERIMENT_NO_DRAW_DELAY);

	if (is_in_swap)
		return is_absorbed ? SLACK_IN_SWAP : SLACK_NONE;
	if (growth_outside_swap(rounds).value <
	    (is_absorbed ? MAYBE_ABSORBED_SHARE : ABSORBED_SHARE))
		return SLACK_OUTSIDE_SWAP;
	return is_absorbed && shortest_swap_ms(rounds, EXPERIMENT_NO_DRAW) >=
				       ABSORBED_SHARE * rounds->delay_ms
		       ? SLACK_IN_SWAP
		       : SLACK_NONE;
}

static double saved_by(const struct rounds *rounds, enum experiment experiment)
{
	struct estimate saving = rounds_saving(rounds, EXPERIMENT_BASELINE, experiment);

	return saving.value > saving.margin ? saving.value : 0;
}

/* The one-colour shader also reads no textures, so their share is taken from its saving. */
static struct verdict fragment_bound(const struct rounds *rounds, double percent)
{
	double textures = saved_by(rounds, EXPERIMENT_SMALL_TEXTURES);
	const struct {
		const char *name, *text;
		double percent;
	} parts[] = {
		{ "shading", "Shading dominates",
		  saved_by(rounds, EXPERIMENT_SIMPLE_FRAGMENT) - textures },
		{ "textures", "Reading textures dominates", textures },
		{ "blending", "Blending dominates", saved_by(rounds, EXPERIMENT_NO_BLEND) },
	}, *most = parts;

	for (size_t i = 1; i < ARRAY_SIZE(parts); i++)
		if (parts[i].percent > most->percent)
			most = &parts[i];
	if (most->percent >= DOMINANT_SHARE * percent)
		return conclude("fragment", most->name,
				"A 1x1 scissor saves %.0f%% of the frame. %s, with %.0f%%.",
				percent, most->text, most->percent);
	return conclude("fragment", NULL,
			"A 1x1 scissor saves %.0f%% of the frame. Neither shading, textures nor "
			"blending stands out, so draw fewer pixels.",
			percent);
}

/* A thread that is always busy either works or spins, and only the delay tells which. */
static struct verdict weigh_spinning(const struct rounds *rounds, struct verdict verdict)
{
	struct estimate growth = growth_outside_swap(rounds);
	size_t length = strlen(verdict.reason);

	if (estimate_of(rounds->thread_busy, rounds->count).value < BUSY_SHARE ||
	    rounds_frame_ms(rounds, EXPERIMENT_NO_DRAW).value < CAP_MIN_MS ||
	    growth.value - growth.margin > 0 || growth.value + growth.margin < 1)
		return verdict;
	verdict.is_in_doubt = true;
	snprintf(verdict.reason + length, sizeof(verdict.reason) - length,
		 " The frames vary too much to be sure whether it works or spins in a limiter; a "
		 "longer --duration would tell.");
	return verdict;
}

static struct verdict capped(const struct rounds *rounds, double frame_ms, const char *cap,
			     const char *where)
{
	return conclude("capped", cap,
			"With no draws a frame still takes %.2f ms (%.1f fps), and %.2f ms of "
			"added work makes it no longer. It waits %s.",
			frame_ms, 1000 / frame_ms, rounds->delay_ms, where);
}

static struct verdict program_bound(double left_percent, double busy_share)
{
	return conclude(
		"cpu", "program",
		"With no draws %.0f%% of the frame is left, and the drawing thread is busy for "
		"%.0f%% of that. 'gpactl profile' shows GL's share.",
		left_percent, 100 * fmin(busy_share, 1));
}

/* For a frame that is mostly left when there are no draws. */
static struct verdict without_draws(const struct rounds *rounds, double left_percent)
{
	double frame_ms = rounds_frame_ms(rounds, EXPERIMENT_NO_DRAW).value;
	double thread = estimate_of(rounds->thread_busy, rounds->count).value;
	double other = estimate_of(rounds->other_busy, rounds->count).value;
	bool is_in_swap = estimate_of(rounds->swap_ms[EXPERIMENT_NO_DRAW], rounds->count).value >
			  frame_ms / 2;
	enum slack slack = find_slack(rounds, is_in_swap);

	if (rounds->has_uncut_draws && (is_in_swap || other >= BUSY_SHARE))
		return conclude("unclear", NULL,
				"No override helps, but some draws were beyond them.");
	if (thread < BUSY_SHARE && thread + other >= ALWAYS_BUSY_SHARE && !is_in_swap)
		return conclude("cpu", "other-threads",
				"With no draws %.0f%% of the frame is left, in which the drawing "
				"thread waits while another runs.",
				left_percent);
	if (frame_ms >= CAP_MIN_MS && slack == SLACK_IN_SWAP)
		return capped(rounds, frame_ms, "vsync", "in the swap, as for vsync");
	if (frame_ms >= CAP_MIN_MS && slack == SLACK_OUTSIDE_SWAP)
		return weigh_spinning(rounds, capped(rounds, frame_ms, "limiter",
						     "outside the swap, as for a limiter"));
	if (is_in_swap || (frame_ms < CAP_MIN_MS && thread < BUSY_SHARE))
		return conclude(
			"unclear", "present",
			"With no draws %.0f%% of the frame is left, mostly in the swap or in "
			"waits: clearing and presenting outweigh the draws.",
			left_percent);
	if (thread < BUSY_SHARE)
		return conclude(
			"capped", "limiter",
			"With no draws a frame still takes %.2f ms (%.1f fps), and the program "
			"sleeps or waits for %.0f%% of that.",
			frame_ms, 1000 / frame_ms, 100 * (1 - thread));
	return weigh_spinning(rounds, program_bound(left_percent, thread));
}

/* With no statistics, only where there are about as many triangles as pixels. */
static bool has_tiny_triangles(const struct rounds *rounds)
{
	return isnan(rounds->fragments) ? rounds->vertices >= rounds->viewport_pixels
					: rounds->fragments <= TINY_FRAGMENTS * rounds->primitives;
}

enum part {
	FRAGMENTS,
	VERTICES,
	CPU,
	PARTS
};

/* In percent of the frame. Returns how much of the vertices' part the scissor saves too. */
static double split_frame(const struct rounds *rounds, struct estimate ret[static PARTS])
{
	struct estimate gpu = rounds_saving(rounds, EXPERIMENT_BASELINE, EXPERIMENT_ONE_TRIANGLE);
	struct estimate shading =
		rounds_saving(rounds, EXPERIMENT_BASELINE, EXPERIMENT_SIMPLE_FRAGMENT);
	double set_up = 0;

	ret[FRAGMENTS] = rounds_saving(rounds, EXPERIMENT_BASELINE, EXPERIMENT_SCISSOR);
	ret[VERTICES] = rounds_saving(rounds, EXPERIMENT_SCISSOR, EXPERIMENT_ONE_TRIANGLE);
	ret[CPU] = (struct estimate){ 100 - gpu.value, gpu.margin };
	/* The scissor also spares a triangle's set-up, which is most of a tiny one's cost. */
	if (has_tiny_triangles(rounds))
		set_up = fmax(ret[FRAGMENTS].value - saved_by(rounds, EXPERIMENT_NO_BLEND) -
				      fmax(shading.value, 0),
			      0);
	ret[FRAGMENTS].value -= set_up;
	ret[VERTICES].value += set_up;
	/* Where the CPU and a GPU work side by side, the one that waits is no part of the limit. */
	if (gpu.value - gpu.margin >= HELPS_PERCENT &&
	    absorbs_delay(rounds, EXPERIMENT_BASELINE, EXPERIMENT_DELAY))
		ret[CPU] = (struct estimate){ 0, 0 };
	return set_up;
}

static struct verdict vertex_bound(double percent, double set_up)
{
	if (set_up > percent / 2)
		return conclude(
			"vertex", "triangles",
			"Vertices and triangles take %.0f%% of the frame. The triangles are tiny, "
			"so a scissor saves much of that, and a simpler shader does not.",
			percent);
	return conclude(
		"vertex", NULL,
		"Under a 1x1 scissor, cutting each draw to one triangle saves another %.0f%% of "
		"the frame.",
		percent - set_up);
}

static struct verdict cpu_bound(const struct rounds *rounds)
{
	double calls = rounds_saving(rounds, EXPERIMENT_ONE_TRIANGLE, EXPERIMENT_NO_DRAW).value;
	double left = 100 - rounds_saving(rounds, EXPERIMENT_BASELINE, EXPERIMENT_NO_DRAW).value;

	if (calls > left)
		return conclude(
			"cpu", "draw-calls",
			"With one triangle each, the draw calls still take %.0f%% of the frame.",
			fmin(calls, 100));
	return without_draws(rounds, fmin(left, 100));
}

struct verdict verdict_reach(const struct rounds *rounds)
{
	struct estimate parts[PARTS];
	double set_up = split_frame(rounds, parts);
	enum part most = FRAGMENTS;

	for (enum experiment needed = 0; needed <= EXPERIMENT_NO_DRAW; needed++)
		if (isnan(rounds_frame_ms(rounds, needed).margin))
			return conclude("unclear", NULL,
					"The overrides that it needs could not run.");
	for (enum part part = 0; part < PARTS; part++)
		if (parts[part].value > parts[most].value)
			most = part;
	for (enum part part = 0; part < PARTS; part++)
		if (part != most &&
		    parts[most].value - parts[part].value <
			    fmax(LEADS_PERCENT, hypot(parts[most].margin, parts[part].margin) / 2))
			return conclude(
				"unclear", NULL,
				"No part clearly leads: fragments take %.0f%% of the frame, "
				"vertices %.0f%% and the CPU %.0f%%, give or take %.0f.",
				fmax(parts[FRAGMENTS].value, 0), fmax(parts[VERTICES].value, 0),
				parts[CPU].value, fmax(parts[most].margin, parts[part].margin));
	if (most == FRAGMENTS)
		return fragment_bound(rounds, parts[FRAGMENTS].value + set_up);
	return most == VERTICES ? vertex_bound(parts[VERTICES].value, set_up) : cpu_bound(rounds);
}
