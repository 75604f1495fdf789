/* The two lock-free rings that a frame passes through: the shim's backlog and the shared one. */
#include <pthread.h>

#include "daemon/shims/ring.h"
#include "shim-core/backlog.h"
#include "tests/unit/support/unit.h"

#define THREADS 3
#define FRAMES_EACH 200000

static struct shim_ring ring;
static atomic_int writers;

/* Every field follows from the number, so a torn copy shows. */
static struct shim_frame stamped(uint32_t window, uint64_t number)
{
	return (struct shim_frame){ RECORD_HEADER(RECORD_FRAME, struct shim_frame),
				    .number = number, .window = window, .end_ns = ~number,
				    .usage.disk_reads = (uint32_t)number };
}

static void assert_whole_and_in_order(const struct shim_frame *frame, uint64_t *last)
{
	struct shim_frame expected = stamped(frame->window, frame->number);

	assert_memory_equal(frame, &expected, sizeof(expected));
	assert_true(frame->number > *last);
	*last = frame->number;
}

static void write_to_ring(uint64_t count)
{
	for (uint64_t number = 1; number <= count; number++) {
		ring.shared->slots[ring.shared->written % SHIM_RING_SLOTS].frame =
			stamped(0, number);
		ring.shared->written++;
	}
}

static uint64_t drain(uint64_t *last)
{
	union shim_record record;
	uint64_t count = 0;

	for (shim_ring_mark(&ring); shim_ring_next(&ring, &record); count++)
		assert_whole_and_in_order(&record.frame, last);
	return count;
}

static void the_ring_cannot_be_resized(void **state)
{
	assert_int_equal(shim_ring_init(&ring), 0);
	assert_int_equal(ftruncate(ring.fd, 0), -1);
	assert_int_equal(errno, EPERM);
	assert_int_equal(ftruncate(ring.fd, 1 << 30), -1);
	shim_ring_done(&ring);
}

static void a_wrapping_count_is_followed(void **state)
{
	uint64_t last = 0;

	assert_int_equal(shim_ring_init(&ring), 0);
	ring.shared->written = ring.read = UINT32_MAX - 5;
	write_to_ring(20);
	assert_int_equal(drain(&last), 20);
	assert_int_equal(ring.shared->read, 14);
	shim_ring_done(&ring);
}

static void an_overrun_ring_gives_its_newest_frames(void **state)
{
	uint64_t last = 0;

	assert_int_equal(shim_ring_init(&ring), 0);
	write_to_ring(10000);
	assert_int_equal(drain(&last), SHIM_RING_SLOTS - 1);
	assert_int_equal(last, 10000);
	shim_ring_done(&ring);
}

static void *ring_writer(void *unused)
{
	write_to_ring(10 * (uint64_t)FRAMES_EACH);
	return NULL;
}

static void a_racing_writer_never_tears_a_frame(void **state)
{
	uint64_t last = 0;
	pthread_t thread;

	assert_int_equal(shim_ring_init(&ring), 0);
	pthread_create(&thread, NULL, ring_writer, NULL);
	while (last < 10 * (uint64_t)FRAMES_EACH)
		drain(&last);
	pthread_join(thread, NULL);
	shim_ring_done(&ring);
}

static void *backlog_writer(void *window)
{
	for (uint64_t number = 1; number <= FRAMES_EACH; number++) {
		struct shim_frame frame = stamped(*(uint32_t *)window, number);

		backlog_add(&frame);
	}
	writers--;
	return NULL;
}

static void the_backlog_takes_frames_from_many_threads(void **state)
{
	uint64_t cursor = 0, last[THREADS] = { 0 };
	uint32_t windows[THREADS];
	pthread_t threads[THREADS];
	union shim_record record;

	writers = THREADS;
	for (uint32_t i = 0; i < THREADS; i++) {
		windows[i] = i;
		pthread_create(&threads[i], NULL, backlog_writer, &windows[i]);
	}
	while (writers > 0)
		if (backlog_next(&cursor, &record))
			assert_whole_and_in_order(&record.frame, &last[record.frame.window]);
	for (size_t i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	while (backlog_next(&cursor, &record))
		assert_whole_and_in_order(&record.frame, &last[record.frame.window]);
	assert_true(cursor >= (uint64_t)THREADS * FRAMES_EACH);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_ring_cannot_be_resized),
		cmocka_unit_test(a_wrapping_count_is_followed),
		cmocka_unit_test(an_overrun_ring_gives_its_newest_frames),
		cmocka_unit_test(a_racing_writer_never_tears_a_frame),
		cmocka_unit_test(the_backlog_takes_frames_from_many_threads),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
