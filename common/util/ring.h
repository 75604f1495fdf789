/*
 * A bounded log of fixed-size items. Each item has a position that is never used again, which
 * is what the API hands out as a cursor. The ring grows up to its limit, then overwrites.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ring {
	char *items;
	size_t item_size, capacity, limit;
	uint64_t origin; /* the position of the first item ever */
	uint64_t begin;  /* the oldest item held */
	uint64_t end;    /* one past the newest */
};

void ring_init(struct ring *ring, size_t item_size, size_t limit, uint64_t origin);
void ring_done(struct ring *ring);

/* How many slots the next push would add if it were allowed to grow the ring. */
size_t ring_growth(const struct ring *ring);

/* Gives back the slots that hold nothing. It can still grow. */
void ring_fit(struct ring *ring);

/* Copies an item in. False: an item was lost, the oldest or (with no memory at all) this one. */
bool ring_push(struct ring *ring, const void *item, bool may_grow);

/* NULL if it is empty. */
void *ring_oldest(const struct ring *ring);

/*
 * For items in the order of the uint64_t at this offset in them: the position of the first in which
 * that is at least `least`, or `end` if there is none.
 */
uint64_t ring_search(const struct ring *ring, size_t offset, uint64_t least);

/* The position must lie in [begin, end). */
void *ring_at(const struct ring *ring, uint64_t position);
