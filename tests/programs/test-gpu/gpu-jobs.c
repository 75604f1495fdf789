/*
 * Submits jobs to the guest's test GPU. Each argument is a step, or without any, each line of the
 * input. A step is words of the form KEY=VALUE, and is answered by a line of JSON with its times
 * by CLOCK_MONOTONIC. With GPU_FD set, it uses that descriptor and opens none.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/util/macros.h"
#include "tests/programs/program.h"
#include "tests/programs/test-gpu/calls.h"

enum setting {
	AT_NS,
	COUNT,
	REPEATS,
	US,
	PAUSE_US,
	PERIOD_US,
	WAIT,
	HANG,
	EVICT_US,
	FENCE_US,
	AFTER,
	FLIPS,
	ATOMIC,
	SETTING_COUNT
};

static const char *const keys[SETTING_COUNT] = {
	[AT_NS] = "at_ns",         /* When the step begins. */
	[COUNT] = "count",         /* How many ioctls submit; by default 1. */
	[REPEATS] = "repeats",     /* How many more jobs each of them queues. */
	[US] = "us",               /* Each job's length. */
	[PAUSE_US] = "pause_us",   /* A sleep after each ioctl and its wait. */
	[PERIOD_US] = "period_us", /* The time from one ioctl to the next, without drift. */
	[WAIT] = "wait",           /* Waits after every so many, and the last; by default 1. */
	[HANG] = "hang",
	[EVICT_US] = "evict_us",
	[FENCE_US] = "fence_us", /* The jobs depend on a fence that signals after that time. */
	[AFTER] = "after",       /* The jobs depend on the last one of the step before. */
	[FLIPS] = "flips",       /* How many page flips follow the jobs. */
	[ATOMIC] = "atomic",
};

struct step {
	enum test_gpu_ring ring;
	uint64_t values[SETTING_COUNT];
};

static int gpu, last_fence = -1;

static size_t index_of(const char *word, const char *const *words, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (strcmp(word, words[i]) == 0)
			return i;
	errx(EXIT_FAILURE, "unknown word '%s'", word);
}

/* Beside the numbers there are ring=NAME, and name=NAME for the process. */
static struct step parse(char *text)
{
	static const char *const rings[] = TEST_GPU_RING_NAMES;
	struct step step = { .values = { [COUNT] = 1, [WAIT] = 1 } };

	for (char *value = strtok(text, " \n"); value; value = strtok(NULL, " \n")) {
		const char *key = strsep(&value, "=");

		if (!value)
			errx(EXIT_FAILURE, "'%s' has no value", key);
		if (strcmp(key, "name") == 0)
			prctl(PR_SET_NAME, value);
		else if (strcmp(key, "ring") == 0)
			step.ring = index_of(value, rings, ARRAY_SIZE(rings));
		else
			step.values[index_of(key, keys, SETTING_COUNT)] = number(value);
	}
	return step;
}

static void sleep_until(uint64_t time_ns)
{
	struct timespec time = ns_to_timespec(time_ns);

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, NULL);
}

static void submit(const struct step *step, int in_fence, bool is_last)
{
	const uint64_t *values = step->values;
	struct test_gpu_submit job = {
		.ring = step->ring,
		.flags = (values[HANG] ? TEST_GPU_HANG : 0) |
			 (in_fence >= 0 ? TEST_GPU_IN_FENCE : 0) |
			 (is_last ? TEST_GPU_OUT_FENCE : 0),
		.length_us = values[US],
		.eviction_us = values[EVICT_US],
		.repeats = values[REPEATS],
		.in_fence = in_fence,
	};

	job = test_gpu_submit(gpu, job);
	if (!is_last)
		return;
	if (last_fence >= 0)
		close(last_fence);
	last_fence = job.ret_fence;
}

static void flip(uint64_t count, bool is_atomic)
{
	static struct test_display display;

	if (count && !display.crtc)
		display = test_display_open();
	for (uint64_t i = 0; i < count; i++) {
		struct test_vblank vblank = test_display_flip(&display, is_atomic);

		printf("%s[%u, %" PRIu64 "]", i ? ", " : "", vblank.sequence, vblank.time_ns);
	}
}

static void run(struct step step)
{
	const uint64_t *values = step.values;
	int timed_fence = -1;
	uint64_t start_ns, submitted_ns = 0, end_ns = 0;

	if (values[AT_NS])
		sleep_until(values[AT_NS]);
	start_ns = monotonic_ns();
	if (values[FENCE_US])
		timed_fence = test_gpu_timed_fence(gpu, values[FENCE_US]);
	for (uint64_t done = 1; done <= values[COUNT]; done++) {
		bool is_last = done == values[COUNT];

		submit(&step, values[AFTER] ? last_fence : timed_fence, is_last);
		if (is_last)
			submitted_ns = monotonic_ns();
		if (values[WAIT] && (is_last || done % values[WAIT] == 0))
			end_ns = test_gpu_wait(gpu, 0);
		if (values[PAUSE_US])
			sleep_ns(values[PAUSE_US] * NS_PER_US);
		if (values[PERIOD_US])
			sleep_until(start_ns + done * values[PERIOD_US] * NS_PER_US);
	}
	if (timed_fence >= 0)
		close(timed_fence);
	/* end_ns is 0 where the last job was not waited for, or was reset. */
	printf("{\"start_ns\": %" PRIu64 ", \"submitted_ns\": %" PRIu64 ", \"end_ns\": %" PRIu64
	       ", \"done_ns\": %" PRIu64 ", \"flips\": [",
	       start_ns, submitted_ns, end_ns, monotonic_ns());
	flip(values[FLIPS], values[ATOMIC]);
	puts("]}");
	fflush(stdout);
}

int main(int argc, char **argv)
{
	const char *given = getenv("GPU_FD");
	char line[512];

	gpu = given ? (int)number(given) : test_gpu_open("render");
	for (int i = 1; i < argc; i++)
		run(parse(argv[i]));
	while (argc == 1 && fgets(line, sizeof(line), stdin))
		run(parse(line));
	return EXIT_SUCCESS;
}
