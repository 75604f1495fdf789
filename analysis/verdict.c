/* Names the bottleneck. A claim must hold over the whole confidence interval of its figure. */
#include "analysis/verdict.h"

#include <math.h>
#include <string.h>

#include "common/util/macros.h"
#include "common/util/text.h"

/* Percentages of the baseline's frame time. */
#define HELPS_PERCENT 10
#define LEADS_PERCENT 5
/* A part of the fragments' time must be this much of it to dominate. */
#define DOMINANT_SHARE 0.3
/* Fragments for each primitive. A renderer may shade a whole 4x4 block for the smallest one. */
#define TINY_FRAGMENTS 16
#define BUSY_SHARE 0.6
#define MOSTLY_BUSY_SHARE 0.75
#define ALWAYS_BUSY_SHARE 0.9
/* No limiter holds a program to over 500 frames a second, but a window system can. */
#define CAP_MIN_MS 2
/* Growth of a time, as a share of the added delay: 0 if a wait absorbs it, and 1 for work. */
#define GROWTH_LITTLE 0.25
#define GROWTH_HALF 0.5
#define GROWTH_MOST 0.75
#define GROWTH_OVERRUN 1.5

#define PARTS 3
#define WHAT_HELPS "A longer --duration, a steadier scene or an idle machine may tell."

/* A figure of each round. Figures are combined round by round, so that a drift cancels out. */
struct series {
	size_t count;
	double of[ROUNDS_MAX];
};

static struct series series_of(const struct rounds *rounds, const double *values)
{
	struct series series = { .count = rounds->count };

	memcpy(series.of, values, rounds->count * sizeof(*values));
	return series;
}

static struct series add_scaled(struct series sum, double factor, struct series more)
{
	for (size_t i = 0; i < sum.count; i++)
		sum.of[i] += factor * more.of[i];
	return sum;
}

static struct series minus(struct series a, struct series b)
{
	return add_scaled(a, -1, b);
}

static struct estimate summary(struct series series)
{
	return estimate_of(series.of, series.count);
}

static struct series frame_times(const struct rounds *rounds, enum experiment experiment)
{
	return series_of(rounds, rounds->frame_ms[experiment]);
}

static struct series swap_times(const struct rounds *rounds, enum experiment experiment)
{
	return series_of(rounds, rounds->swap_ms[experiment]);
}

/* In percent of the baseline. */
static struct series left_by(const struct rounds *rounds, enum experiment experiment)
{
	struct series left = frame_times(rounds, experiment);

	for (size_t i = 0; i < left.count; i++)
		left.of[i] *= 100 / rounds->frame_ms[EXPERIMENT_BASELINE][i];
	return left;
}

static struct series saving(const struct rounds *rounds, enum experiment from, enum experiment to)
{
	return minus(left_by(rounds, from), left_by(rounds, to));
}

static struct series saved_by(const struct rounds *rounds, enum experiment experiment)
{
	return saving(rounds, EXPERIMENT_BASELINE, experiment);
}

struct estimate rounds_frame_ms(const struct rounds *rounds, enum experiment experiment)
{
	return summary(frame_times(rounds, experiment));
}

struct estimate rounds_saving(const struct rounds *rounds, enum experiment from, enum experiment to)
{
	return summary(saving(rounds, from, to));
}

struct figure {
	char text[32];
};

static struct figure percent(struct series series)
{
	struct estimate estimate = summary(series);
	struct figure figure;

	/* Adding 0 turns -0 into 0. */
	snprintf(figure.text, sizeof(figure.text), "%.0f%% +- %.0f", round(estimate.value) + 0.0,
		 estimate.margin);
	return figure;
}

static struct figure no_draw_time(const struct rounds *rounds)
{
	struct estimate ms = rounds_frame_ms(rounds, EXPERIMENT_NO_DRAW);
	struct figure figure;

	snprintf(figure.text, sizeof(figure.text), "%.2f +- %.2f ms", ms.value, ms.margin);
	return figure;
}

static _printf_(3, 4) struct verdict
	conclude(const char *bound, const char *dominant, const char *format, ...)
{
	struct verdict verdict = { bound, dominant, "", false };

	TEXT_FORMAT_VARARGS(verdict.reason, format);
	return verdict;
}

/* For a verdict that says what the rounds so far cannot tell. */
static struct verdict in_doubt(struct verdict verdict)
{
	size_t length = strlen(verdict.reason);

	snprintf(verdict.reason + length, sizeof(verdict.reason) - length, " " WHAT_HELPS);
	verdict.is_in_doubt = true;
	return verdict;
}

static size_t largest(const struct series parts[static PARTS])
{
	size_t most = 0;

	for (size_t i = 1; i < PARTS; i++)
		if (summary(parts[i]).value > summary(parts[most]).value ||
		    isnan(summary(parts[most]).value))
			most = i;
	return most;
}

/* A part that is over half leads all the others, however uncertain they are. */
static bool is_over_half(struct series part, struct series whole)
{
	struct estimate excess = summary(add_scaled(part, -0.5, whole));

	return excess.value >= LEADS_PERCENT / 2.0 && estimate_is_above(excess, 0);
}

static bool leads(struct series part, struct series other)
{
	struct estimate lead = summary(minus(part, other));

	return lead.value >= LEADS_PERCENT && estimate_is_above(lead, 0);
}

static bool leads_all(const struct series parts[static PARTS], size_t most)
{
	for (size_t i = 0; i < PARTS; i++)
		if (i != most && !leads(parts[most], parts[i]))
			return false;
	return true;
}

/* What the delay adds to a time, as a share of the delay. */
static struct estimate growth_of(const struct rounds *rounds, struct series without,
				 struct series with)
{
	struct series growth = minus(with, without);

	for (size_t i = 0; i < growth.count; i++)
		growth.of[i] /= rounds->delay_ms[i];
	return summary(growth);
}

static bool absorbs(struct estimate growth)
{
	return growth.value < GROWTH_HALF && estimate_is_below(growth, GROWTH_MOST);
}

static bool grows(struct estimate growth)
{
	return growth.value >= GROWTH_HALF && estimate_is_above(growth, GROWTH_LITTLE);
}

/* False if the override could not change some draws, and so saved less than it should. */
static bool is_whole(const struct rounds *rounds, enum experiment experiment)
{
	return !rounds->is_partial[experiment] &&
	       !isnan(rounds_frame_ms(rounds, experiment).margin);
}

/* The one-colour shader also reads no textures, so their share is taken from its saving. */
static struct verdict fragment_bound(const struct rounds *rounds)
{
	static const char *const names[PARTS][2] = { { "shading", "Shading" },
						     { "textures", "Reading textures" },
						     { "blending", "Blending" } };
	const struct series all = saved_by(rounds, EXPERIMENT_SCISSOR);
	const struct series parts[PARTS] = {
		saving(rounds, EXPERIMENT_SMALL_TEXTURES, EXPERIMENT_SIMPLE_FRAGMENT),
		saved_by(rounds, EXPERIMENT_SMALL_TEXTURES),
		saved_by(rounds, EXPERIMENT_NO_BLEND),
	};
	bool are_whole = is_whole(rounds, EXPERIMENT_SIMPLE_FRAGMENT) &&
			 is_whole(rounds, EXPERIMENT_SMALL_TEXTURES) &&
			 is_whole(rounds, EXPERIMENT_NO_BLEND);
	size_t most = largest(parts), minor = 0;
	struct estimate excess[PARTS];

	for (size_t i = 0; i < PARTS; i++) {
		excess[i] = summary(add_scaled(parts[i], -DOMINANT_SHARE, all));
		minor += estimate_is_below(excess[i], 0);
	}
	if (is_over_half(parts[most], all) ||
	    (are_whole && estimate_is_above(excess[most], 0) && leads_all(parts, most)))
		return conclude("fragment", names[most][0],
				"A 1x1 scissor saves %s of the frame. %s dominates, with %s.",
				percent(all).text, names[most][1], percent(parts[most]).text);
	if (!are_whole)
		return conclude("fragment", NULL,
				"A 1x1 scissor saves %s of the frame. Some draws were beyond the "
				"overrides that tell shading, textures and blending apart.",
				percent(all).text);
	if (minor == PARTS)
		return conclude("fragment", NULL,
				"A 1x1 scissor saves %s of the frame. Neither shading, textures "
				"nor blending stands out, so draw fewer pixels.",
				percent(all).text);
	return in_doubt(conclude("fragment", NULL,
				 "A 1x1 scissor saves %s of the frame. It cannot be told which "
				 "leads: shading takes %s, textures %s and blending %s.",
				 percent(all).text, percent(parts[0]).text, percent(parts[1]).text,
				 percent(parts[2]).text));
}

/* What the frames with no draws show, with the delay and without it. */
struct idle_frames {
	struct figure left; /* of the baseline */
	struct estimate ms, growth, growth_in_swap, growth_outside_swap, over_half_in_swap_ms;
	struct estimate thread_busy, other_busy, both_busy;
	bool swap_has_slack; /* half the delay, in every round */
};

static struct series outside_swap(const struct rounds *rounds, enum experiment experiment)
{
	return minus(frame_times(rounds, experiment), swap_times(rounds, experiment));
}

static struct idle_frames idle_frames_of(const struct rounds *rounds)
{
	const struct series frames = frame_times(rounds, EXPERIMENT_NO_DRAW);
	const struct series swaps = swap_times(rounds, EXPERIMENT_NO_DRAW);
	const struct series thread = series_of(rounds, rounds->thread_busy);
	const struct series other = series_of(rounds, rounds->other_busy);
	struct idle_frames idle = {
		.left = percent(left_by(rounds, EXPERIMENT_NO_DRAW)),
		.ms = summary(frames),
		.growth = growth_of(rounds, frames, frame_times(rounds, EXPERIMENT_NO_DRAW_DELAY)),
		.growth_in_swap =
			growth_of(rounds, swaps, swap_times(rounds, EXPERIMENT_NO_DRAW_DELAY)),
		.growth_outside_swap = growth_of(rounds, minus(frames, swaps),
						 outside_swap(rounds, EXPERIMENT_NO_DRAW_DELAY)),
		.over_half_in_swap_ms = summary(add_scaled(swaps, -0.5, frames)),
		.thread_busy = summary(thread),
		.other_busy = summary(other),
		.both_busy = summary(add_scaled(thread, 1, other)),
		.swap_has_slack = true,
	};

	for (size_t i = 0; i < rounds->count; i++)
		if (swaps.of[i] < GROWTH_HALF * rounds->delay_ms[i])
			idle.swap_has_slack = false;
	return idle;
}

/* A program that is slower than its cap is not held by it, and the cap hides what holds it. */
static struct verdict capped(const struct rounds *rounds, const char *cap, const char *where)
{
	struct series saved = saved_by(rounds, EXPERIMENT_NO_DRAW);

	if (estimate_is_above(summary(saved), HELPS_PERCENT))
		return conclude("unclear", NULL,
				"It misses its cap: with no draws it saves %s of the frame, and "
				"then waits %s. Switch the cap off to see what limits it.",
				percent(saved).text, where);
	return conclude("capped", cap,
			"With no draws a frame still takes %s (%.1f fps), and has room for %.2f ms "
			"of added work. It waits %s.",
			no_draw_time(rounds).text,
			1000 / rounds_frame_ms(rounds, EXPERIMENT_NO_DRAW).value,
			estimate_of(rounds->delay_ms, rounds->count).value, where);
}

/*
 * A thread that is always busy either works or spins, and only the delay tells which. A time that
 * grows by much more than the delay shows only that the thread lost its CPU meanwhile.
 */
static struct verdict busy_thread(const struct idle_frames *idle)
{
	bool works = grows(idle->growth_outside_swap) &&
		     idle->growth_outside_swap.value <= GROWTH_OVERRUN &&
		     (!idle->swap_has_slack || grows(idle->growth));

	if (works || estimate_is_below(idle->ms, CAP_MIN_MS))
		return conclude(
			"cpu", "program",
			"With no draws %s of the frame is left, and the drawing thread is busy for "
			"%.0f%% of that. 'gpactl profile --cpu' shows in which functions.",
			idle->left.text, 100 * fmin(idle->thread_busy.value, 1));
	return in_doubt(conclude("unclear", NULL,
				 "With no draws %s of the frame is left, and the drawing thread is "
				 "busy. The frames vary too much to tell work from a cap, such as "
				 "a limiter that spins.",
				 idle->left.text));
}

/* For a frame that is mostly left when there are no draws. */
static struct verdict without_draws(const struct rounds *rounds)
{
	const struct idle_frames idle = idle_frames_of(rounds);
	bool is_in_swap = estimate_is_above(idle.over_half_in_swap_ms, 0);
	bool is_outside_swap = estimate_is_below(idle.over_half_in_swap_ms, 0);
	bool swap_gives_way =
		idle.swap_has_slack && estimate_is_below(idle.growth_in_swap, -GROWTH_HALF);
	bool waits = estimate_is_below(idle.thread_busy, BUSY_SHARE);
	bool may_be_capped = idle.ms.value >= CAP_MIN_MS;
	/* A wait for a busy thread absorbs the delay, just as a limiter's wait does. */
	bool may_await_other = !is_in_swap && !estimate_is_above(idle.thread_busy, BUSY_SHARE) &&
			       idle.other_busy.value >= 1 - BUSY_SHARE &&
			       !estimate_is_below(idle.both_busy, ALWAYS_BUSY_SHARE);

	if (rounds->is_partial[EXPERIMENT_NO_DRAW] &&
	    (!is_outside_swap || !estimate_is_below(idle.other_busy, BUSY_SHARE)))
		return conclude("unclear", NULL,
				"No override helps, but some draws were beyond them.");
	if (may_await_other && waits && is_outside_swap &&
	    idle.both_busy.value >= ALWAYS_BUSY_SHARE &&
	    estimate_is_above(idle.both_busy, MOSTLY_BUSY_SHARE))
		return conclude("cpu", "other-threads",
				"With no draws %s of the frame is left, in which the drawing "
				"thread waits while another runs.",
				idle.left.text);
	if (may_await_other)
		return in_doubt(conclude("unclear", NULL,
					 "With no draws %s of the frame is left. It cannot be told "
					 "whether the drawing thread waits for another, which is "
					 "busy.",
					 idle.left.text));
	/* Equal frame times alone prove no cap: a busy machine holds up some swaps by as much. */
	if (may_be_capped && !is_in_swap && !swap_gives_way &&
	    (absorbs(idle.growth_outside_swap) ||
	     (absorbs(idle.growth) && idle.growth_outside_swap.value < GROWTH_MOST)))
		return capped(rounds, "limiter", "outside the swap, as for a limiter");
	if (may_be_capped && absorbs(idle.growth) && (is_in_swap || idle.swap_has_slack))
		return capped(rounds, "vsync", "in the swap, as for vsync");
	if ((is_in_swap && (!may_be_capped || grows(idle.growth))) || (waits && !may_be_capped))
		return conclude("unclear", "present",
				"With no draws %s of the frame is left, mostly in the swap or in "
				"waits: clearing and presenting outweigh the draws.",
				idle.left.text);
	if (is_outside_swap && waits)
		return conclude("capped", "limiter",
				"With no draws a frame still takes %s (%.1f fps), and the program "
				"sleeps or waits for %.0f%% +- %.0f of that.",
				no_draw_time(rounds).text, 1000 / idle.ms.value,
				100 * (1 - idle.thread_busy.value), 100 * idle.thread_busy.margin);
	if (idle.over_half_in_swap_ms.value < 0 && estimate_is_above(idle.thread_busy, BUSY_SHARE))
		return busy_thread(&idle);
	return in_doubt(conclude("unclear", NULL,
				 "With no draws %s of the frame is left. It cannot be told whether "
				 "most of that is work, a sleep or the swap.",
				 idle.left.text));
}

static bool is_mostly_left(const struct rounds *rounds)
{
	return is_over_half(left_by(rounds, EXPERIMENT_NO_DRAW),
			    left_by(rounds, EXPERIMENT_BASELINE));
}

static struct verdict cpu_bound(const struct rounds *rounds)
{
	struct series calls = saving(rounds, EXPERIMENT_ONE_TRIANGLE, EXPERIMENT_NO_DRAW);
	struct series left = left_by(rounds, EXPERIMENT_NO_DRAW);

	if (leads(calls, left))
		return conclude(
			"cpu", "draw-calls",
			"With one triangle each, the draw calls still take %s of the frame.",
			percent(calls).text);
	if (leads(left, calls) || is_mostly_left(rounds))
		return without_draws(rounds);
	/* Under a cap, dropping the calls would save nothing. */
	return in_doubt(
		conclude(estimate_is_above(summary(calls), HELPS_PERCENT) ? "cpu" : "unclear", NULL,
			 "It cannot be told which leads: with one triangle each, the draw calls "
			 "take %s of the frame, and with no draws %s is left.",
			 percent(calls).text, percent(left).text));
}

/* Without pipeline statistics, this is true only with about as many vertices as pixels. */
static bool has_tiny_triangles(const struct rounds *rounds)
{
	return isnan(rounds->fragments) ? rounds->vertices >= rounds->viewport_pixels
					: rounds->fragments <= TINY_FRAGMENTS * rounds->primitives;
}

/* The scissor also spares a triangle's set-up, which is most of a tiny one's cost. */
static struct series triangle_set_up(const struct rounds *rounds)
{
	struct series scissor = saved_by(rounds, EXPERIMENT_SCISSOR),
		      set_up = { .count = rounds->count };
	struct series shading = add_scaled(saved_by(rounds, EXPERIMENT_SIMPLE_FRAGMENT), 1,
					   saved_by(rounds, EXPERIMENT_NO_BLEND));

	if (has_tiny_triangles(rounds) && is_whole(rounds, EXPERIMENT_SIMPLE_FRAGMENT) &&
	    is_whole(rounds, EXPERIMENT_NO_BLEND))
		for (size_t i = 0; i < rounds->count; i++)
			set_up.of[i] = scissor.of[i] - fmin(scissor.of[i], fmax(shading.of[i], 0));
	return set_up;
}

static struct verdict vertex_bound(struct series all, struct series set_up)
{
	if (is_over_half(set_up, all))
		return conclude(
			"vertex", "triangles",
			"Vertices and triangles take %s of the frame. The triangles are tiny, "
			"so a scissor saves much of that, and a simpler shader does not.",
			percent(all).text);
	if (summary(set_up).value >= HELPS_PERCENT)
		return conclude("vertex", NULL,
				"Vertices and triangles take %s of the frame, and setting up tiny "
				"triangles alone takes %s.",
				percent(all).text, percent(set_up).text);
	return conclude("vertex", NULL,
			"Under a 1x1 scissor, cutting each draw to one triangle saves another %s "
			"of the frame.",
			percent(minus(all, set_up)).text);
}

enum part {
	FRAGMENTS,
	VERTICES,
	CPU
};

struct verdict verdict_reach(const struct rounds *rounds)
{
	const struct series set_up = triangle_set_up(rounds);
	struct series whole = left_by(rounds, EXPERIMENT_BASELINE);
	struct series parts[PARTS] = {
		[FRAGMENTS] = minus(saved_by(rounds, EXPERIMENT_SCISSOR), set_up),
		[VERTICES] = add_scaled(saving(rounds, EXPERIMENT_SCISSOR, EXPERIMENT_ONE_TRIANGLE),
					1, set_up),
		[CPU] = left_by(rounds, EXPERIMENT_ONE_TRIANGLE),
	};
	const struct series gpu = saved_by(rounds, EXPERIMENT_ONE_TRIANGLE);
	struct estimate growth = growth_of(rounds, frame_times(rounds, EXPERIMENT_BASELINE),
					   frame_times(rounds, EXPERIMENT_DELAY));
	size_t most;

	for (enum experiment needed = 0; needed <= EXPERIMENT_NO_DRAW; needed++)
		if (isnan(rounds_frame_ms(rounds, needed).margin))
			return conclude("unclear", NULL,
					"The overrides that it needs could not run.");
	/* Where the CPU and a GPU work side by side, the one that waits is no part of the limit. */
	if (estimate_is_above(summary(gpu), HELPS_PERCENT) && absorbs(growth)) {
		parts[CPU] = (struct series){ .count = rounds->count };
		whole = gpu;
	}
	most = largest(parts);
	if (!leads_all(parts, most) && !is_over_half(parts[most], whole) &&
	    !(most == CPU && is_mostly_left(rounds)))
		return in_doubt(conclude("unclear", NULL,
					 "No part clearly leads: fragments take %s of the frame, "
					 "vertices %s and the CPU %s.",
					 percent(parts[FRAGMENTS]).text,
					 percent(parts[VERTICES]).text, percent(parts[CPU]).text));
	if (most == FRAGMENTS)
		return fragment_bound(rounds);
	if (most == VERTICES)
		return vertex_bound(parts[VERTICES], set_up);
	if (summary(gpu).value >= HELPS_PERCENT && !grows(growth))
		return in_doubt(
			conclude("unclear", NULL,
				 "Fragments and vertices take %s of the frame. It cannot be "
				 "told whether the CPU works or waits for the rest.",
				 percent(gpu).text));
	return cpu_bound(rounds);
}
