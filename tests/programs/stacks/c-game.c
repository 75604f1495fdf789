/*
 * c-game FRAMES DELAY_MS [FRAME:WAY...]
 *
 * A game in C on the fake EGL, whose hitches have known lines; see plan.h, and the ways at the end
 * of this file. It is built for 32 bits too. For example:
 *
 *   gpactl run c-game 60 100 30:cpu 40:mutex 50:jit
 */
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/timerfd.h>

#include "tests/programs/fakes/egl.h"
#include "tests/programs/stacks/plan.h"

static pthread_mutex_t mesh_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t has_lock;

static NOINLINE void update_particles(uint64_t ns)
{
	PLANT(COMPUTE_FOR(ns));
}

/* The same instructions each time, so whatever interrupts it makes it longer. */
static NOINLINE void do_fixed_work(uint64_t ns)
{
	PLANT(COMPUTE(ns));
}

static NOINLINE void limit_rate(uint64_t ns)
{
	PLANT(usleep((useconds_t)(ns / NS_PER_US)));
}

static NOINLINE void read_timer(uint64_t ns)
{
	const struct itimerspec once = { .it_value = ns_to_timespec(ns) };
	int timer = timerfd_create(CLOCK_MONOTONIC, 0);
	uint64_t ticks;

	REQUIRE(timerfd_settime(timer, 0, &once, NULL) == 0);
	PLANT(REQUIRE(read(timer, &ticks, sizeof(ticks)) > 0));
	close(timer);
}

static void *rebuild_navmesh(void *ns)
{
	pthread_setname_np(pthread_self(), "nav-worker");
	pthread_mutex_lock(&mesh_lock);
	sem_post(&has_lock);
	PLANT(COMPUTE_FOR(*(uint64_t *)ns));
	pthread_mutex_unlock(&mesh_lock);
	return NULL;
}

static NOINLINE void update_ai(uint64_t ns)
{
	pthread_t worker;

	REQUIRE(pthread_create(&worker, NULL, rebuild_navmesh, &ns) == 0);
	sem_wait(&has_lock);
	PLANT(pthread_mutex_lock(&mesh_lock));
	pthread_mutex_unlock(&mesh_lock);
	pthread_join(worker, NULL);
}

/* As rustc names game::physics::step and game::render::cull, in its two manglings. */
void rust_legacy(uint64_t ns) __asm__("_ZN4game7physics4step17h0123456789abcdefE");
void rust_v0(uint64_t ns) __asm__("_RNvNtCs1234_4game6render4cull");

void rust_legacy(uint64_t ns)
{
	PLANT(COMPUTE_FOR(ns));
}

void rust_v0(uint64_t ns)
{
	PLANT(COMPUTE_FOR(ns));
}

/* Runs code that is in no file, and names it in /tmp/perf-PID.map, which it leaves behind. */
static NOINLINE void run_script(uint64_t ns)
{
	/* On x86, in either width: keep a frame pointer, and count down from 2^20. */
	static const char code[] = "\x55\x54\x5d\xb9\x00\x00\x10\x00\xff\xc9\x75\xfc\x5d\xc3";
	void *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "a");
	REQUIRE(page != MAP_FAILED && map);
	memcpy(page, code, sizeof(code));
	fprintf(map, "%lx %zx JS:*onTick scripts/enemy.js:12\n", (unsigned long)page, sizeof(code));
	fclose(map);
	REPEAT_FOR(ns)
		PLANT(((void (*)(void))page)());
}

/* These two draw nothing until there is input, as a game does that is minimised. */
static NOINLINE void pause_asleep(uint64_t ns)
{
	PLANT(getchar());
}

static NOINLINE void pause_busy(uint64_t ns)
{
	while (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 0) == 0)
		PLANT(COMPUTE(1000000));
	getchar();
}

/* From here on, only root may trace it. */
static void forbid_tracing(uint64_t ns)
{
	REQUIRE(prctl(PR_SET_DUMPABLE, 0) == 0);
}

static void swap(void)
{
	eglSwapBuffers(NULL, &mesh_lock);
}

int main(int argc, char **argv)
{
	static const struct way ways[] = {
		{ "cpu", update_particles },
		{ "fixed_work", do_fixed_work },
		{ "sleep", limit_rate },
		{ "timer_read", read_timer },
		{ "mutex", update_ai },
		{ "rust_legacy", rust_legacy },
		{ "rust_v0", rust_v0 },
		{ "jit", run_script },
		{ "pause_asleep", pause_asleep },
		{ "pause_busy", pause_busy },
		{ "forbid_tracing", forbid_tracing },
		{ 0 },
	};

	sem_init(&has_lock, 0, 0);
	run_plan(argv + 1, ways, swap);
	return EXIT_SUCCESS;
}
