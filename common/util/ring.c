/* A ring buffer that grows on demand. */
#include "common/util/ring.h"

#include <assert.h>
#include <string.h>

#include "common/util/macros.h"

#define FIRST_CAPACITY 256

void ring_init(struct ring *ring, size_t item_size, size_t limit, uint64_t origin)
{
	*ring = (struct ring){
		.item_size = item_size,
		.limit = limit,
		.origin = origin,
		.begin = origin,
		.end = origin,
	};
}

void ring_done(struct ring *ring)
{
	free(take_ptr(ring->items));
	ring->capacity = 0;
	ring->begin = ring->end;
}

void *ring_at(const struct ring *ring, uint64_t position)
{
	assert(ring->capacity > 0 && position >= ring->begin && position < ring->end);
	return ring->items + position % ring->capacity * ring->item_size;
}

void *ring_oldest(const struct ring *ring)
{
	return ring->begin < ring->end ? ring_at(ring, ring->begin) : NULL;
}

uint64_t ring_search(const struct ring *ring, size_t offset, uint64_t least)
{
	uint64_t low = ring->begin, high = ring->end, value;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;

		memcpy(&value, (const char *)ring_at(ring, middle) + offset, sizeof(value));
		if (value < least)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t ring_growth(const struct ring *ring)
{
	size_t wanted = MAX(2 * ring->capacity, FIRST_CAPACITY);

	if (ring->end - ring->begin < ring->capacity)
		return 0;
	return MIN(wanted, ring->limit) - ring->capacity;
}

static void resize(struct ring *ring, size_t capacity)
{
	char *items = calloc(capacity, ring->item_size);

	if (!items)
		return;
	for (uint64_t at = ring->begin; at < ring->end; at++)
		memcpy(items + at % capacity * ring->item_size, ring_at(ring, at), ring->item_size);
	free(ring->items);
	ring->items = items;
	ring->capacity = capacity;
}

void ring_fit(struct ring *ring)
{
	size_t count = ring->end - ring->begin;

	if (count > 0 && count < ring->capacity)
		resize(ring, count);
}

bool ring_push(struct ring *ring, const void *item, bool may_grow)
{
	size_t growth = ring_growth(ring);
	bool full;

	if (growth > 0 && (may_grow || ring->capacity == 0))
		resize(ring, ring->capacity + growth);
	if (ring->capacity == 0)
		return false;
	full = ring->end - ring->begin == ring->capacity;
	ring->begin += full;
	ring->end++;
	memcpy(ring_at(ring, ring->end - 1), item, ring->item_size);
	return !full;
}
