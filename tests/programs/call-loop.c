/*
 * call-loop state|draw|swap|paced|memory COUNT: one kind of work on Mesa, in a tight loop but for
 * `paced`, which swaps at 60 fps. It prints the nanoseconds of this thread's CPU time that one
 * took, or for `memory` the KiB that the process has dirtied or shares with the daemon.
 *
 * The surface is a pbuffer. Its swap draws nothing, so what a tool adds to it stands out.
 */
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/gl.h>
#include <stdio.h>
#include <string.h>

#include "tests/programs/program.h"

#define CHUNKS 20
/* The tight loop of swaps runs while MangoHud logs, and the log is written only at its end. */
#define LOG_STARTED_NS (1500 * NS_PER_MS)
#define LOG_ENDED_NS (3500 * NS_PER_MS)

static EGLDisplay display;
static EGLSurface surface;

static void open_context(void)
{
	static const EGLint wanted[] = { EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
					 EGL_OPENGL_BIT, EGL_NONE };
	static const EGLint size[] = { EGL_WIDTH, 320, EGL_HEIGHT, 240, EGL_NONE };
	EGLConfig config;
	EGLint count;

	display = eglGetPlatformDisplay(EGL_PLATFORM_X11_KHR, NULL, NULL);
	REQUIRE(eglInitialize(display, NULL, NULL) && eglBindAPI(EGL_OPENGL_API));
	REQUIRE(eglChooseConfig(display, wanted, &config, 1, &count) && count == 1);
	surface = eglCreatePbufferSurface(display, config, size);
	REQUIRE(eglMakeCurrent(display, surface, surface,
			       eglCreateContext(display, config, EGL_NO_CONTEXT, NULL)));
}

static void set_state(uint64_t count)
{
	while (count-- > 0)
		glDepthMask(GL_TRUE);
}

static void draw(uint64_t count)
{
	while (count-- > 0)
		glDrawArrays(GL_POINTS, 0, 0);
}

static void swap(uint64_t count)
{
	while (count-- > 0)
		REQUIRE(eglSwapBuffers(display, surface));
}

static void swap_paced(uint64_t count)
{
	while (count-- > 0) {
		sleep_ns(NS_PER_S / 60);
		swap(1);
	}
}

static void pace_until(uint64_t time_ns)
{
	while (monotonic_ns() < time_ns)
		swap_paced(1);
}

/* Looks up each name on standard input, as a loader would, and fills the shim's rings. */
static uint64_t memory_kib(uint64_t frames)
{
	uint64_t sum = 0;
	char line[256];
	FILE *status;

	while (scanf("%255s", line) == 1)
		eglGetProcAddress(line);
	for (; frames > 0; frames--) {
		set_state(1);
		draw(1);
		swap(1);
		sleep_ns(100 * NS_PER_US);
	}
	status = fopen("/proc/self/status", "r");
	while (status && fgets(line, sizeof(line), status))
		if (strstr(line, "RssAnon:") || strstr(line, "RssShmem:"))
			sum += number(strchr(line, ':') + 1);
	return sum;
}

int main(int argc, char **argv)
{
	void (*work)(uint64_t count);
	uint64_t count, opened_ns, best_ns = UINT64_MAX, all_ns = 0;

	REQUIRE(argc == 3 && number(argv[2]) >= CHUNKS);
	open_context();
	opened_ns = monotonic_ns();
	if (strcmp(argv[1], "memory") == 0)
		return printf("%ju\n", (uintmax_t)memory_kib(number(argv[2]))) < 0;
	work = strcmp(argv[1], "state") == 0   ? set_state
	       : strcmp(argv[1], "draw") == 0  ? draw
	       : strcmp(argv[1], "paced") == 0 ? swap_paced
					       : swap;
	count = number(argv[2]) / CHUNKS;
	if (work == swap)
		pace_until(opened_ns + LOG_STARTED_NS);
	work(count);
	for (int chunk = 0; chunk < CHUNKS; chunk++) {
		uint64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), spent_ns;

		work(count);
		spent_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
		best_ns = spent_ns < best_ns ? spent_ns : best_ns;
		all_ns += spent_ns;
	}
	if (work == swap)
		pace_until(opened_ns + LOG_ENDED_NS);
	/* A call always does the same, so its best time is its true one. Some frames do more. */
	printf("%.2f\n", work == set_state || work == draw
				 ? (double)best_ns / (double)count
				 : (double)all_ns / (double)(count * CHUNKS));
	return EXIT_SUCCESS;
}
