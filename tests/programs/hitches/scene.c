/*
 * scene [--api glx|egl|gbm] [--getproc] [--frames N] [--pace MS] [--events MS]
 *       [FRAME:DELAY:MS...]
 *
 * Draws real frames, plants delays in the given ones, and prints its own timings as JSON.
 * A delay is sleep, spin, driver (a wait in a DRM ioctl), or bystander (a sleep, while another
 * thread waits in the driver for longer).
 *
 * With --events, a helper thread waits on /dev/nvidiactl all the time, for so long in each call.
 * The delay nvidia is such a call of the drawing thread, and event a wait for one of the helper's.
 */
#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "tests/programs/driver-wait.h"
#include "tests/programs/program.h"
#include "tests/programs/surface.h"

#define NV_ESC_RM_CONTROL _IOWR('F', 0x2A, uint64_t)

struct scene_frame {
	const char *delay;
	uint64_t delay_ns, planted_ns, end_ns;
};

static pthread_t bystander;
static uint64_t usual_event_ns;
static _Atomic uint64_t awaited_event_ns;
static sem_t event_came;

/* The stand-in for NVIDIA's module sleeps for as long as it is told. */
static void wait_in_nvidia(uint64_t ns)
{
	static _Thread_local int fd;
	uint64_t us = ns / NS_PER_US;

	fd = fd ? fd : open("/dev/nvidiactl", O_RDWR | O_CLOEXEC);
	REQUIRE(ioctl(fd, NV_ESC_RM_CONTROL, &us) == 0 || errno == EINTR);
}

static void *wait_for_events(void *unused)
{
	for (;;) {
		uint64_t ns = atomic_exchange(&awaited_event_ns, 0);

		wait_in_nvidia(ns ? ns : usual_event_ns);
		if (ns)
			sem_post(&event_came);
	}
	return NULL;
}

static void *stand_by(void *userdata)
{
	const struct scene_frame *frame = userdata;

	driver_wait(4 * frame->delay_ns);
	return NULL;
}

static uint64_t plant(struct scene_frame *frame)
{
	uint64_t start_ns = monotonic_ns(), cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

	if (strcmp(frame->delay, "driver") == 0)
		return driver_wait(frame->delay_ns);
	if (strcmp(frame->delay, "bystander") == 0)
		REQUIRE(!bystander && pthread_create(&bystander, NULL, stand_by, frame) == 0);
	if (strcmp(frame->delay, "nvidia") == 0) {
		wait_in_nvidia(frame->delay_ns);
	} else if (strcmp(frame->delay, "event") == 0) {
		awaited_event_ns = frame->delay_ns;
		while (sem_wait(&event_came) < 0)
			;
	} else if (strcmp(frame->delay, "spin") == 0) {
		while (clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns < frame->delay_ns)
			;
	} else {
		sleep_ns(frame->delay_ns);
	}
	return monotonic_ns() - start_ns;
}

static void read_delays(char **arguments, struct scene_frame *frames, uint64_t count)
{
	for (; *arguments; arguments++) {
		uint64_t at = number(strsep(arguments, ":"));

		REQUIRE(at >= 1 && at <= count);
		frames[at].delay = strsep(arguments, ":");
		REQUIRE(*arguments);
		frames[at].delay_ns = number(*arguments) * NS_PER_MS;
	}
}

static void report(const struct scene_frame *frames, uint64_t count, int red)
{
	printf("{\"red\": %d, \"frames\": [", red);
	for (uint64_t i = 1; i <= count; i++)
		printf("%s{\"end_ms\": %.3f, \"planted_ms\": %.3f}", i > 1 ? ", " : "",
		       ns_to_ms(frames[i].end_ns), ns_to_ms(frames[i].planted_ns));
	puts("]}");
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "api", required_argument, NULL, 'a' },
		{ "getproc", no_argument, NULL, 'g' },
		{ "frames", required_argument, NULL, 'f' },
		{ "pace", required_argument, NULL, 'p' },
		{ "events", required_argument, NULL, 'e' },
		{ 0 },
	};
	uint64_t count = 30, pace_ns = 0;
	const char *api = "glx";
	bool getproc = false;
	struct scene_frame *frames;
	pthread_t helper;
	int option;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1) {
		REQUIRE(option != '?');
		if (option == 'a')
			api = optarg;
		else if (option == 'f')
			count = number(optarg);
		else if (option == 'p')
			pace_ns = number(optarg) * NS_PER_MS;
		else if (option == 'e')
			usual_event_ns = number(optarg) * NS_PER_MS;
		else
			getproc = true;
	}
	frames = calloc(count + 1, sizeof(*frames));
	REQUIRE(frames);
	read_delays(argv + optind, frames, count);
	surface_open(api, getproc);
	if (strcmp(api, "gbm") == 0)
		driver_wait_prepare();
	sem_init(&event_came, 0, 0);
	if (usual_event_ns)
		REQUIRE(pthread_create(&helper, NULL, wait_for_events, NULL) == 0);

	for (uint64_t i = 1; i <= count; i++) {
		surface_draw((float)i / (float)count);
		if (pace_ns)
			sleep_ns(pace_ns);
		if (frames[i].delay)
			frames[i].planted_ns = plant(&frames[i]);
		surface_swap();
		frames[i].end_ns = monotonic_ns();
	}
	if (bystander)
		pthread_join(bystander, NULL);
	surface_draw(0.2F);
	report(frames, count, surface_read_red());
	free(frames);
	return EXIT_SUCCESS;
}
