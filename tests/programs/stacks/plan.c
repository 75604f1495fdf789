/* Runs a plan's frames, and prints the truth of each that was planted. */
#include "tests/programs/stacks/plan.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#define FRAME_NS (NS_PER_S / 60)

struct site {
	const char *function, *file;
	int line;
	pid_t tid;
	char thread[16];
};

static struct truth {
	struct site drawing, worker;
	const char *path;
} truth;
static pid_t drawing_tid;

void note_site(const char *function, const char *file, int line)
{
	struct site *site = gettid() == drawing_tid ? &truth.drawing : &truth.worker;

	*site = (struct site){ function, basename(file), line, gettid(), "" };
	prctl(PR_GET_NAME, site->thread);
}

void note_path(const char *path)
{
	truth.path = path;
}

static void print_site(const char *key, const struct site *site)
{
	if (site->function)
		printf(", \"%s\": {\"function\": \"%s\", \"file\": \"%s\", \"line\": %d, "
		       "\"tid\": %d, \"thread\": \"%s\"}",
		       key, site->function, site->file, site->line, site->tid, site->thread);
}

static void print_truth(uint64_t frame, const char *way, uint64_t took_ns)
{
	printf("{\"frame\": %" PRIu64 ", \"way\": \"%s\", \"took_ms\": %.3f", frame, way,
	       ns_to_ms(took_ns));
	print_site("site", &truth.drawing);
	print_site("worker", &truth.worker);
	if (truth.path)
		printf(", \"path\": \"%s\"", truth.path);
	puts("}");
	fflush(stdout);
	memset(&truth, 0, sizeof(truth));
}

static const struct way *way_at(char **plants, uint64_t frame, const struct way *ways)
{
	const char *name;

	while (*plants && number(*plants) != frame)
		plants++;
	if (!*plants)
		return NULL;
	name = strchr(*plants, ':');
	for (; name && ways->name; ways++)
		if (strcmp(ways->name, name + 1) == 0)
			return ways;
	errx(EXIT_FAILURE, "'%s' names no way; the program's source lists them", *plants);
}

void run_plan(char **plan, const struct way *ways, void (*swap)(void))
{
	const char *work_ms = getenv("FRAME_WORK_MS");
	uint64_t work_ns = work_ms ? number(work_ms) * NS_PER_MS : 0;

	REQUIRE(plan[0] && plan[1]);
	drawing_tid = gettid();
	for (uint64_t frame = 1; frame <= number(plan[0]); frame++) {
		const struct way *way = way_at(plan + 2, frame, ways);
		uint64_t start_ns = monotonic_ns(), took_ns;

		if (way)
			way->plant(number(plan[1]) * NS_PER_MS);
		else if (work_ns)
			COMPUTE_FOR(work_ns);
		took_ns = monotonic_ns() - start_ns;
		if (took_ns < FRAME_NS)
			sleep_ns(FRAME_NS - took_ns);
		swap();
		if (way)
			print_truth(frame, way->name, took_ns);
	}
}
