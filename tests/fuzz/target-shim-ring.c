/* The daemon's end of a ring whose memory holds anything, and changes while it is read. */
#include <string.h>

#include "daemon/shims/ring.h"
#include "tests/fuzz/fuzz.h"

/* What the shim does around one drain. */
struct step {
	uint32_t written;       /* before the daemon looks */
	uint32_t written_later; /* after it has taken one record */
	char fill[8];           /* for the newest slot, over and over */
};

#define STEPS_MAX 8

static char *slot_at(const struct shim_ring *ring, uint32_t position)
{
	return (char *)&ring->shared->slots[position % SHIM_RING_SLOTS];
}

static void check_record(const struct shim_ring *ring, const union shim_record *record)
{
	check(memcmp((const char *)record, slot_at(ring, ring->read - 1), sizeof(*record)) == 0);
	/* The shim has not come round to that slot again. */
	check(ring->shared->written - (ring->read - 1) < SHIM_RING_SLOTS);
}

static void take_step(struct shim_ring *ring, const struct step *step)
{
	char *newest = slot_at(ring, step->written - 1);
	uint32_t added = step->written - ring->read, count = 0;
	union shim_record record;

	for (size_t i = 0; i < sizeof(record); i++)
		newest[i] = step->fill[i % sizeof(step->fill)];
	ring->shared->written = step->written;
	ring->shared->read = step->written_later;
	check(shim_ring_mark(ring) == (added > 0));
	while (shim_ring_next(ring, &record)) {
		check_record(ring, &record);
		check(++count <= MIN(added, SHIM_RING_SLOTS));
		ring->shared->written = step->written_later;
	}
	check(ring->shared->read == step->written);
	if (step->written_later == step->written)
		check(count == MIN(added, SHIM_RING_SLOTS - 1));
}

/* The input is a series of steps. */
void fuzz_shim_ring(char *input, size_t size)
{
	_cleanup_(shim_ring_done) struct shim_ring ring = { 0 };
	struct step step;

	check(shim_ring_init(&ring) == 0 && ftruncate(ring.fd, 0) < 0);
	for (size_t i = 0; i < MIN(size / sizeof(step), STEPS_MAX); i++) {
		memcpy(&step, input + i * sizeof(step), sizeof(step));
		take_step(&ring, &step);
	}
}
