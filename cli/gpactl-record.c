#include <getopt.h>
#include <string.h>

#include "cli/gpactl.h"
#include "cli/record.h"
#include "cli/when.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/text.h"

#define SPAN_MIN_S 0.1
#define SPAN_MAX_S (7 * 86400)

static const char usage[] =
	"Usage: gpactl record -o FILE [OPTION...] [--] PROGRAM [ARGUMENT...]\n"
	"       gpactl record -o FILE [OPTION...] --pid PID\n"
	"       gpactl record -o FILE --last TIME [--pid PID]\n"
	"\n"
	"Save a program's frames, hitches and stalls, and all metrics, in one file.\n"
	"A TIME is a number of seconds, or is written as 500ms, 60s, 5m or 1h.\n"
	"\n"
	"Options:\n"
	"  -o, --output FILE    where to save it\n"
	"  -p, --pid PID        a running process and those that it starts, until they\n"
	"                       end or this is interrupted\n"
	"      --last TIME      what the daemon already holds; without --pid, of every\n"
	"                       process that is drawing\n"
	"  -d, --duration TIME  stop recording after this long\n"
	"      --time-calls     time every GL call, so that a hitch can name any\n"
	"  -q, --quiet          show no progress and no summary\n"
	"  -h, --help           show this help\n"
	"\n"
	"See gpactl(1) for more.\n";

static bool parse_span(const char *option, const char *text, uint64_t *ret_ns)
{
	double seconds;

	if (parse_duration(text, &seconds) && seconds >= SPAN_MIN_S && seconds <= SPAN_MAX_S) {
		*ret_ns = (uint64_t)(seconds * NS_PER_S);
		return true;
	}
	log_usage("%s must be a time from 100ms to 168h, such as 60s or 5m, not '%s'", option,
		  text);
	return false;
}

static int start(const struct record_options *self, char *const *command)
{
	if (!self->path)
		return log_usage(
			"record needs a file, as in: gpactl record -o run.gpad -- glxgears");
	if (strcmp(self->path, "-") == 0)
		return log_usage("record cannot share standard output with a program: name a file");
	if (*command && (self->pid || self->last_ns))
		return log_usage("%s cannot go with a program to run",
				 self->pid ? "--pid" : "--last");
	if (self->last_ns && (self->duration_ns || self->time_calls))
		return log_usage("--last saves the past, so %s cannot go with it",
				 self->time_calls ? "--time-calls" : "--duration");
	if (*command)
		return record_command(self, command);
	if (self->last_ns)
		return record_past(self);
	return self->pid ? record_process(self)
			 : log_usage("record needs a program to run, --pid or --last");
}

int command_record(int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "pid", required_argument, NULL, 'p' },
		{ "last", required_argument, NULL, 'l' },
		{ "duration", required_argument, NULL, 'd' },
		{ "time-calls", no_argument, NULL, 't' },
		{ "quiet", no_argument, NULL, 'q' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct record_options self = { 0 };
	uint64_t pid;
	int option;

	while ((option = getopt_long(argc, argv, "+:o:p:d:qh", options, NULL)) != -1) {
		switch (option) {
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'o':
			self.path = optarg;
			break;
		case 'p':
			if (parse_uint(optarg, 1, INT32_MAX, &pid) < 0)
				return log_usage(
					"--pid must be a whole number from 1 to %d, not '%s'",
					INT32_MAX, optarg);
			self.pid = (pid_t)pid;
			break;
		case 'l':
			if (!parse_span("--last", optarg, &self.last_ns))
				return EXIT_USAGE;
			break;
		case 'd':
			if (!parse_span("--duration", optarg, &self.duration_ns))
				return EXIT_USAGE;
			break;
		case 't':
			self.time_calls = true;
			break;
		case 'q':
			self.quiet = true;
			break;
		default:
			return log_bad_option(option, argv);
		}
	}
	return start(&self, argv + optind);
}
