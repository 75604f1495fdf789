/*
 * gpu-game [--swap] [--flip] [--firmware] FRAMES [FRAME:DELAY:MS...]
 *
 * A game on the guest's test GPU: each frame sleeps, submits a job of 2 ms and waits for it. It
 * ends with gpa_frame_end(), or with --swap in a call that only the uprobes take for a frame. With
 * --flip it also flips the display. It prints its own timings as JSON. A delay is one of:
 *
 *   own      its job takes that long
 *   rival    a second process, "rival", has just submitted a job of that length
 *   depend   the same on the copy ring, and its job depends on that one
 *   fence    its job depends on a fence that is no job's
 *   evict    the driver has to move memory first
 *   sleep    it sleeps, while the rival's job runs
 */
#include <EGL/egl.h>
#include <getopt.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "common/util/fd-passing.h"
#include "sdk/gpa.h"
#include "tests/programs/program.h"
#include "tests/programs/test-gpu/calls.h"

#define USUAL_JOB_US 2000
#define PACE_NS (4 * NS_PER_MS)

struct game_frame {
	const char *delay;
	uint32_t delay_us;
	uint64_t waited_ns; /* from the submission to the job's end */
	struct test_vblank flip;
};

static int gpu, to_rival;
static enum test_gpu_ring ring = TEST_GPU_GFX;

static void be_rival(int peer)
{
	struct test_gpu_submit job;

	prctl(PR_SET_NAME, "rival");
	gpu = test_gpu_open("render");
	while (read(peer, &job, sizeof(job)) == sizeof(job)) {
		job = test_gpu_submit(gpu, job);
		REQUIRE(send_with_fd(peer, &job, sizeof(job), job.ret_fence) > 0);
		close(job.ret_fence);
	}
	exit(EXIT_SUCCESS);
}

static pid_t start_rival(void)
{
	int pair[2];
	pid_t pid;

	REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair) == 0 && (pid = fork()) >= 0);
	close(pair[pid ? 1 : 0]);
	if (!pid)
		be_rival(pair[1]);
	to_rival = pair[0];
	return pid;
}

/* Returns the fence of the rival's job, once that is queued. */
static int ask_rival(enum test_gpu_ring on, uint32_t length_us)
{
	struct test_gpu_submit job = { on, TEST_GPU_OUT_FENCE, .length_us = length_us };
	int fence = -1;

	REQUIRE(write(to_rival, &job, sizeof(job)) == sizeof(job));
	REQUIRE(TEMP_FAILURE_RETRY(poll(&(struct pollfd){ to_rival, POLLIN, 0 }, 1, -1)) == 1);
	REQUIRE(receive_with_fd(to_rival, &job, sizeof(job), &fence) > 0);
	return fence;
}

static bool has(const struct game_frame *frame, const char *delay)
{
	return frame->delay && strcmp(frame->delay, delay) == 0;
}

static void draw(struct game_frame *frame)
{
	struct test_gpu_submit job = { ring, .length_us = USUAL_JOB_US };
	uint64_t start_ns;

	sleep_ns(PACE_NS);
	if (has(frame, "own"))
		job.length_us = frame->delay_us;
	if (has(frame, "evict"))
		job.eviction_us = frame->delay_us;
	if (has(frame, "rival"))
		close(ask_rival(ring, frame->delay_us));
	if (has(frame, "depend"))
		job.in_fence = ask_rival(TEST_GPU_COPY, frame->delay_us);
	if (has(frame, "fence"))
		job.in_fence = test_gpu_timed_fence(gpu, frame->delay_us);
	job.flags = job.in_fence ? TEST_GPU_IN_FENCE : 0;
	start_ns = monotonic_ns();
	frame->waited_ns = test_gpu_wait(gpu, test_gpu_submit(gpu, job).ret_id) - start_ns;
	if (job.in_fence)
		close(job.in_fence);
	if (has(frame, "sleep")) {
		close(ask_rival(ring, frame->delay_us / 2));
		sleep_ns(frame->delay_us * NS_PER_US);
	}
}

static void report(pid_t rival, const struct game_frame *frames, uint64_t count)
{
	printf("{\"rival\": %d, \"frames\": [", rival);
	for (uint64_t i = 1; i <= count; i++)
		printf("%s{\"waited_ms\": %.3f, \"sequence\": %u}", i > 1 ? ", " : "",
		       ns_to_ms(frames[i].waited_ns), frames[i].flip.sequence);
	puts("]}");
}

int main(int argc, char **argv)
{
	int swaps = 0, flips = 0, has_firmware = 0, option;
	const struct option options[] = {
		{ "swap", no_argument, &swaps, 1 },
		{ "flip", no_argument, &flips, 1 },
		{ "firmware", no_argument, &has_firmware, 1 },
		{ 0 },
	};
	struct test_display display = { 0 };
	struct game_frame *frames;
	uint64_t count;
	pid_t rival;

	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1)
		REQUIRE(option != '?');
	REQUIRE(optind < argc);
	rival = start_rival();
	count = number(argv[optind]);
	frames = calloc(count + 1, sizeof(*frames));
	REQUIRE(frames);
	for (char **plan = argv + optind + 1; *plan; plan++) {
		uint64_t at = number(strsep(plan, ":"));

		REQUIRE(at >= 1 && at <= count);
		frames[at].delay = strsep(plan, ":");
		REQUIRE(*plan);
		frames[at].delay_us = (uint32_t)number(*plan) * 1000;
	}
	ring = has_firmware ? TEST_GPU_FIRMWARE : TEST_GPU_GFX;
	gpu = test_gpu_open("render");
	if (flips)
		display = test_display_open();
	for (uint64_t i = 1; i <= count; i++) {
		draw(&frames[i]);
		if (flips)
			frames[i].flip = test_display_flip(&display, i % 2);
		if (swaps)
			eglSwapBuffers(EGL_NO_DISPLAY, (EGLSurface)1);
		else
			gpa_frame_end();
	}
	close(to_rival);
	REQUIRE(waitpid(rival, NULL, 0) == rival);
	report(rival, frames, count);
	free(frames);
	return EXIT_SUCCESS;
}
