#include <getopt.h>

#include "cli/connect.h"
#include "cli/gpactl.h"
#include "client/preload.h"
#include "common/log.h"

/* As env and the shells have them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

static const char usage[] = "Usage: gpactl run [--] PROGRAM [ARGUMENT...]\n"
			    "\n"
			    "Run a program with the OpenGL shim, so that gpad sees its frames.\n"
			    "Its input, output, signals and exit status are its own.\n"
			    "\n"
			    "Options:\n"
			    "  -h, --help  show this help\n"
			    "\n"
			    "See gpactl(1) for more.\n";

int command_run(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	int option = getopt_long(argc, argv, "+:h", options, NULL), r;
	struct daemon_address daemon;
	struct client_error error;

	if (option == 'h') {
		fputs(usage, stdout);
		return EXIT_SUCCESS;
	}
	if (option != -1)
		return log_bad_option(option, argv);
	if (optind == argc)
		return log_usage("run needs a program, as in: gpactl run -- glxgears");

	/* The program matters more than its measurement, and the shim keeps looking. */
	if (connect_daemon(&daemon, &error) < 0)
		log_message("%s; frames will show once one runs", error.message);
	if (preload_shim(&error) < 0) {
		log_message("%s", error.message);
		return EXIT_OWN_FAILURE;
	}
	execvp(argv[optind], argv + optind);
	r = log_errno(-errno, "cannot run %s", argv[optind]);
	return r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}
