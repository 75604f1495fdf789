/* Keeps the known queues sorted by their keys, and finds the ring of each. */
#include "daemon/jobs/queues.h"

#include <string.h>

#include "common/util/text.h"

/* These drivers have a scheduler for each context, and put its number into the name. */
#define XE_QUEUES "@(rcs|bcs|vcs|vecs|ccs|gsc)+([0-9])"
#define PANTHOR_QUEUES "panthor-queue-*"

static struct gpu_ring *ring_of(struct job_log *log, const struct queue_reading *reading)
{
	char name[RING_NAME_SIZE];
	size_t length = strlen(reading->ring);

	if (text_matches(reading->ring, "@(" XE_QUEUES "|" PANTHOR_QUEUES ")"))
		while (strchr(DIGITS "-", reading->ring[length - 1]))
			length--;
	text_copy(name, length + 1, reading->ring);
	text_make_printable(name);
	return job_log_ring(log, reading->gpu, name);
}

void job_queues_done(struct job_queues *queues)
{
	free(queues->items);
}

static size_t place_of(const struct job_queues *queues, uint64_t key)
{
	size_t low = 0, high = queues->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (queues->items[middle].key < key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct job_queue *job_queues_find(const struct job_queues *queues, uint64_t key)
{
	size_t i = place_of(queues, key);

	return i < queues->count && queues->items[i].key == key ? &queues->items[i] : NULL;
}

struct job_queue *job_queues_add(struct job_queues *queues, struct job_log *log,
				 const struct queue_reading *reading)
{
	struct gpu_ring *ring = ring_of(log, reading);
	size_t i = place_of(queues, reading->key);

	if (!ring || ARRAY_GROW(queues->items, queues->capacity, queues->count + 1) < 0)
		return NULL;
	memmove(&queues->items[i + 1], &queues->items[i],
		(queues->count++ - i) * sizeof(*queues->items));
	queues->items[i] = (struct job_queue){ .key = reading->key,
					       .submitter = reading->submitter,
					       .ring = ring };
	return &queues->items[i];
}

void job_queues_remove(struct job_queues *queues, struct job_queue *queue)
{
	memmove(queue, queue + 1,
		(size_t)(&queues->items[--queues->count] - queue) * sizeof(*queue));
}
