#include <getopt.h>

#include "cli/format.h"
#include "cli/gpactl.h"
#include "cli/report-text.h"
#include "client/api.h"
#include "client/report.h"
#include "common/log.h"

static const char usage[] =
	"Usage: gpactl report [OPTION...] FILE\n"
	"\n"
	"Sum up a recording, or a MangoHud or PresentMon log: frame rate, lows, frame\n"
	"times, hitches by cause, CPU, GPU and power, with advice.\n"
	"\n"
	"Options:\n"
	"  -p, --process NAME|PID  this process, not the one with most frames\n"
	"      --json              print it as JSON\n"
	"  -h, --help              show this help\n"
	"\n"
	"See gpactl(1) for more.\n";

int command_report(int argc, char **argv)
{
	static const struct option options[] = {
		{ "process", required_argument, NULL, 'p' },
		{ "pid", required_argument, NULL, 'p' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	json_auto_t *report = NULL;
	const char *process = NULL;
	struct client_error error;
	bool json = false;
	int option;

	while ((option = getopt_long(argc, argv, ":p:h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		}
		if (option == 'p')
			process = optarg;
		else if (option == 'j')
			json = true;
		else
			return log_bad_option(option, argv);
	}
	if (argc - optind != 1)
		return log_usage("report takes one file%s",
				 argc - optind == 2 ? "; 'gpactl compare' takes two" : "");
	if (report_file(argv[optind], process, &report, &error) < 0) {
		log_message("%s", error.message);
		return EXIT_FAILURE;
	}
	(json ? print_json : print_report)(report);
	log_notes(argv[optind], api_lookup(report, "notes"));
	return output_is_whole() ? EXIT_SUCCESS : EXIT_FAILURE;
}
