#include "cli/gpastat.h"

#include <getopt.h>
#include <inttypes.h>
#include <locale.h>

#include "cli/connect.h"
#include "client/api.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/metrics.h"
#include "common/text.h"
#include "config.h"

#define RUN (-1)
#define HITCH_POLL_NS (250 * NS_PER_MS)
#define WARM_UP_POLL_NS (50 * NS_PER_MS)
#define WARM_UP_MAX_MS 2000

static const char usage[] =
	"Usage: gpastat [OPTION...] [INTERVAL [COUNT]]\n"
	"\n"
	"Show GPUs, the host, and the processes that use a GPU.\n"
	"With INTERVAL, do so every INTERVAL seconds: COUNT times, or until interrupted.\n"
	"\n"
	"Options:\n"
	"      --hitches       follow slow frames and their causes instead\n"
	"      --json          print JSON, one line for each snapshot or hitch\n"
	"      --list-metrics  list every metric with its meaning\n"
	"  -h, --help          show this help\n"
	"  -V, --version       show the version\n"
	"\n"
	"See gpastat(1) for more.\n";

struct gpastat {
	bool json, hitches;
	uint64_t interval_ns;
	uint64_t count; /* 0: without end */
	struct daemon_address daemon;
	struct client_error error;
	uint64_t reports, cursor;
};

static void list_metrics(void)
{
	for (const struct metric_group *const *group = metric_groups; *group; group++) {
		for (size_t i = 0; i < (*group)->count; i++) {
			const struct metric *m = &(*group)->metrics[i];

			printf("%s.%s (%s%s%s)\n    %s\n", (*group)->path, m->key,
			       m->kind == METRIC_COUNTER ? "counter" : "gauge",
			       m->column ? ", column " : "", m->column ? m->column : "", m->help);
		}
	}
}

static int parse_schedule(struct gpastat *self, int argc, char **argv)
{
	double seconds;

	if (argc == 0) {
		self->interval_ns = HITCH_POLL_NS;
		self->count = self->hitches ? 0 : 1;
		return RUN;
	}
	if (parse_decimal(argv[0], 0.01, 86400, &seconds) < 0)
		return log_usage(
			"INTERVAL must be a number of seconds from 0.01 to 86400, not '%s'",
			argv[0]);
	self->interval_ns = (uint64_t)(seconds * NS_PER_S);
	if (argc > 1 && parse_uint(argv[1], 1, UINT32_MAX, &self->count) < 0)
		return log_usage("COUNT must be a whole number from 1 to %u, not '%s'", UINT32_MAX,
				 argv[1]);
	return argc > 2 ? log_usage("unexpected argument '%s'", argv[2]) : RUN;
}

static int parse_arguments(struct gpastat *self, int argc, char **argv)
{
	static const struct option options[] = {
		{ "hitches", no_argument, NULL, 'H' },      { "json", no_argument, NULL, 'J' },
		{ "list-metrics", no_argument, NULL, 'L' }, { "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },      { 0 },
	};
	int option;

	while ((option = getopt_long(argc, argv, ":hV", options, NULL)) != -1) {
		switch (option) {
		case 'H':
			self->hitches = true;
			break;
		case 'J':
			self->json = true;
			break;
		case 'L':
			list_metrics();
			return EXIT_SUCCESS;
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'V':
			puts("gpastat " PACKAGE_VERSION);
			return EXIT_SUCCESS;
		default:
			return log_bad_option(option, argv);
		}
	}
	return parse_schedule(self, argc - optind, argv + optind);
}

static void sleep_until(uint64_t time_ns)
{
	struct timespec ts = { (time_t)(time_ns / NS_PER_S), (long)(time_ns % NS_PER_S) };

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &ts, NULL) == EINTR)
		;
}

/* ASCII only, since a name can hold control characters that JSON would leave as they are. */
static void print_json(const json_t *value)
{
	json_dumpf(value, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
	putchar('\n');
}

/* A daemon that has only just started has no rates yet. Waits for them if they are due soon. */
static int get_snapshot(struct gpastat *self, json_t **ret)
{
	uint64_t deadline_ns = monotonic_ns() + 2 * (WARM_UP_MAX_MS * NS_PER_MS);

	for (;;) {
		int r = api_get(self->daemon.socket, "/v1/snapshot", ret, &self->error);

		if (r < 0 || api_number(*ret, "sample") != 1 ||
		    api_number(*ret, "interval_ms") > WARM_UP_MAX_MS ||
		    monotonic_ns() > deadline_ns)
			return r;
		json_decref(take_ptr(*ret));
		sleep_until(monotonic_ns() + WARM_UP_POLL_NS);
	}
}

static int report_snapshot(struct gpastat *self)
{
	json_auto_t *snapshot = NULL;
	int r = get_snapshot(self, &snapshot);

	if (r < 0)
		return r;
	if (self->json) {
		print_json(snapshot);
		return 0;
	}
	if (self->reports > 0)
		fputs("\n\n", stdout);
	print_snapshot(snapshot);
	if (self->reports == 0)
		print_missing_sources(snapshot);
	return 0;
}

/* Returns 1 if there is another page. */
static int report_hitch_page(struct gpastat *self)
{
	json_auto_t *page = NULL;
	const json_t *hitches;
	char path[64];
	int r;

	snprintf(path, sizeof(path), "/v1/hitches?cursor=%" PRIu64, self->cursor);
	r = api_get(self->daemon.socket, path, &page, &self->error);
	if (r < 0)
		return r;
	if (self->cursor == 0 && !self->json)
		print_hitch_heading();
	if (api_number(page, "missed_count") > 0)
		log_message("%.0f hitches were dropped before they could be read",
			    api_number(page, "missed_count"));
	hitches = api_lookup(page, "hitches");
	for (size_t i = 0; i < json_array_size(hitches); i++)
		(self->json ? print_json : print_hitch)(json_array_get(hitches, i));
	self->cursor = (uint64_t)json_integer_value(api_lookup(page, "cursor"));
	return json_is_true(api_lookup(page, "more"));
}

static int report(struct gpastat *self)
{
	int r = connect_daemon(&self->daemon, &self->error);

	if (r < 0)
		return r;
	if (!self->hitches)
		return report_snapshot(self);
	while ((r = report_hitch_page(self)) > 0)
		;
	return r;
}

int main(int argc, char **argv)
{
	struct gpastat self = { 0 };
	int status = parse_arguments(&self, argc, argv), r = 0;
	uint64_t due_ns = 0;

	if (status != RUN)
		return status;
	setlocale(LC_CTYPE, "");
	for (uint64_t i = 0; self.count == 0 || i < self.count; i++) {
		bool was_failing = r < 0;

		sleep_until(due_ns);
		r = report(&self);
		if (fflush(stdout) != 0 || ferror(stdout)) {
			log_errno(-errno, "cannot write the output");
			return EXIT_FAILURE;
		}
		/* Once it has worked, a failure is likely a restart, so keep trying. */
		if (r < 0 && !was_failing)
			log_message("%s%s", self.error.message, i > 0 ? "; trying again" : "");
		if (r < 0 && i == 0)
			break;
		self.reports += r == 0;
		due_ns += self.interval_ns;
		if (due_ns < monotonic_ns())
			due_ns = monotonic_ns() + self.interval_ns;
	}
	return r < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
