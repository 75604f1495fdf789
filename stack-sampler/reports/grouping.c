/* Descends the tree of calls along its heaviest path. */
#include "stack-sampler/reports/grouping.h"

/* A subset of a timeline's items. */
struct item_set {
	struct timed_stack **items;
	size_t count;
	uint64_t time_ns;
};

typedef bool alike_fn(const struct timed_stack *a, const struct timed_stack *b, size_t depth);

/* Depth 0 is the root. NULL if the stack is not that deep. */
static const struct code_frame *frame_at(const struct timed_stack *item, size_t depth)
{
	return depth < item->stack->count ? &item->stack->frames[item->stack->count - 1 - depth]
					  : NULL;
}

/* Running code may be in a system call or not, but two kinds of wait are never one stack. */
static bool in_same_state(const struct timed_stack *a, const struct timed_stack *b, size_t depth)
{
	return a->is_in_swap == b->is_in_swap && a->sample->is_blocked == b->sample->is_blocked &&
	       (!a->sample->is_blocked ||
		texts_equal(a->sample->call.type->name, b->sample->call.type->name));
}

static bool in_same_function(const struct timed_stack *a, const struct timed_stack *b, size_t depth)
{
	return frame_at(a, depth) && frame_at(b, depth) &&
	       is_same_function(frame_at(a, depth), frame_at(b, depth));
}

/* Without lines, calls are told apart by their addresses, and the function's own code is one. */
static bool on_same_line(const struct timed_stack *a, const struct timed_stack *b, size_t depth)
{
	const struct code_frame *x = frame_at(a, depth), *y = frame_at(b, depth);

	if (x->line || y->line)
		return x->line == y->line;
	return x->offset == y->offset || (!frame_at(a, depth + 1) && !frame_at(b, depth + 1));
}

/* Moves the items of the heaviest kind to the front, and returns them. */
static struct item_set heaviest_kind(struct item_set all, alike_fn *is_alike, size_t depth)
{
	struct item_set best = { .items = all.items };
	const struct timed_stack *example = NULL;

	for (size_t i = 0; i < all.count && 2 * best.time_ns < all.time_ns; i++) {
		uint64_t time_ns = 0;

		for (size_t k = i; k < all.count; k++)
			time_ns += is_alike(all.items[i], all.items[k], depth)
					   ? all.items[k]->time_ns
					   : 0;
		if (time_ns > best.time_ns) {
			best.time_ns = time_ns;
			example = all.items[i];
		}
	}
	for (size_t i = 0; example && i < all.count; i++) {
		struct timed_stack *item = all.items[i];

		if (is_alike(example, item, depth)) {
			all.items[i] = all.items[best.count];
			all.items[best.count++] = item;
		}
	}
	return best;
}

/* Libraries stand for the program where it has no lines itself, as with a packaged engine. */
static bool is_place(const struct code_frame *frame, const struct code_frame *outer_place)
{
	return frame->origin == CODE_OWN ||
	       (frame->origin == CODE_LIBRARY &&
		!(outer_place && outer_place->origin == CODE_OWN && outer_place->line));
}

static bool has_place_below(const struct timed_stack *item, size_t depth)
{
	for (size_t below = depth + 1; frame_at(item, below); below++)
		if (is_place(frame_at(item, below), frame_at(item, depth)))
			return true;
	return false;
}

/* The innermost function of the program's own on the heaviest path. */
struct path_place {
	const struct code_frame *frame; /* NULL if there is none */
	size_t depth;
	struct item_set in_function, on_line; /* the second is the front of the first */
	bool is_spread;                       /* no one line of it holds enough of the time */
};

static uint64_t mark_group(const struct path_place *place, unsigned int number)
{
	uint64_t time_ns = 0;

	for (size_t i = 0; i < place->in_function.count; i++) {
		struct timed_stack *item = place->in_function.items[i];

		/* A loop runs through all of its lines, but each wait has its own. */
		if (i < place->on_line.count || place->is_spread ||
		    (!item->sample->is_blocked && !has_place_below(item, place->depth))) {
			item->group = number;
			time_ns += item->time_ns;
		}
	}
	return time_ns;
}

static struct stack_group descend(struct item_set all, unsigned int number)
{
	struct path_place place = { .in_function = all, .on_line = all };
	struct item_set on_path = all;
	size_t depth = 0;

	for (bool is_spread = false; !is_spread; depth++) {
		struct item_set in_function = heaviest_kind(on_path, in_same_function, depth);

		if (in_function.count == 0 ||
		    (depth > 0 && GROUP_SHARE_DIVISOR * in_function.time_ns < all.time_ns))
			break;
		on_path = heaviest_kind(in_function, on_same_line, depth);
		is_spread = GROUP_SHARE_DIVISOR * on_path.time_ns <
			    MIN(all.time_ns, GROUP_SHARE_DIVISOR * in_function.time_ns);
		if (is_place(frame_at(on_path.items[0], depth), place.frame))
			place = (struct path_place){ frame_at(on_path.items[0], depth), depth,
						     in_function, on_path, is_spread };
		else if (!place.frame)
			place.in_function = place.on_line = in_function;
	}
	return (struct stack_group){ number, mark_group(&place, number), on_path.items[0],
				     frame_at(on_path.items[0], depth - 1), depth };
}

bool take_heaviest_group(struct timeline *timeline, unsigned int number, struct stack_group *ret)
{
	_cleanup_free_ struct timed_stack **items =
		calloc(timeline->count + 1, sizeof(struct timed_stack *));
	struct item_set rest = { .items = items };

	FOR_EACH_TIMED(item, timeline) {
		if (items && !item->group && item->stack && item->stack->count > 0 &&
		    item->time_ns > 0) {
			items[rest.count++] = item;
			rest.time_ns += item->time_ns;
		}
	}
	if (rest.count > 0)
		*ret = descend(heaviest_kind(rest, in_same_state, 0), number);
	return rest.count > 0;
}
