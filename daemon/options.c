#include "daemon/options.h"

#include <getopt.h>

#include "common/log.h"
#include "config.h"
#include "daemon/config-file.h"

enum {
	OPTION_CONFIG = 256,
	OPTION_VERBOSE,
	OPTION_FIRST_SETTING,
};

static const char usage[] =
	"Usage: gpad [OPTION...]\n"
	"\n"
	"Watch GPUs, the host, DRM ioctls and frames, and serve them as JSON.\n"
	"\n"
	"Options:\n"
	"      --socket PATH         serve on this Unix socket (" SYSTEM_SOCKET ")\n"
	"      --listen ADDR:PORT    also on this loopback address, or 'none'\n"
	"                            (127.0.0.1:7472)\n"
	"      --interval MS         time between samples (1000)\n"
	"      --root DIR            replay the sys/ and proc/ under DIR (/)\n"
	"      --state-dir DIR       directory for data kept across restarts\n"
	"      --config FILE         read settings from FILE; options override them\n"
	"      --stall-threshold MS  a DRM ioctl longer than this is a stall (1)\n"
	"      --hitch-factor N      a hitch is over N times the recent median (2)\n"
	"      --hitch-excess MS     and at least this far above it (10)\n"
	"      --uprobes on|off      see the frames of GL programs that have no shim (on)\n"
	"      --exit-idle SECONDS   exit after this long with no client (0: never)\n"
	"      --verbose             show libbpf's messages\n"
	"  -h, --help                show this help\n"
	"  -V, --version             show the version\n"
	"\n"
	"See gpad(8) for more.\n";

static int apply_flags(const char *const values[static SETTING_COUNT], struct settings *settings)
{
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (values[i] && !setting_table[i].parse(values[i], settings))
			return log_usage("--%s must be %s, not '%s'", setting_table[i].name,
					 setting_table[i].expected, values[i]);
	return OPTIONS_RUN;
}

int options_parse(int argc, char **argv, struct settings *settings)
{
	struct option options[SETTING_COUNT + 5] = {
		[SETTING_COUNT] = { "config", required_argument, NULL, OPTION_CONFIG },
		{ "verbose", no_argument, NULL, OPTION_VERBOSE },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
	};
	const char *values[SETTING_COUNT] = { NULL }, *config = NULL;
	int option;

	for (int i = 0; i < SETTING_COUNT; i++)
		options[i] = (struct option){ setting_table[i].name, required_argument, NULL,
					      OPTION_FIRST_SETTING + i };
	settings_init(settings);
	while ((option = getopt_long(argc, argv, ":hV", options, NULL)) != -1) {
		switch (option) {
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'V':
			puts("gpad " PACKAGE_VERSION);
			return EXIT_SUCCESS;
		case OPTION_CONFIG:
			config = optarg;
			break;
		case OPTION_VERBOSE:
			settings->verbose = true;
			break;
		default:
			if (option < OPTION_FIRST_SETTING)
				return log_bad_option(option, argv);
			values[option - OPTION_FIRST_SETTING] = optarg;
		}
	}
	if (optind < argc)
		return log_usage("unexpected argument '%s'", argv[optind]);
	if (config && config_file_load(config, settings) < 0)
		return EXIT_FAILURE;
	return apply_flags(values, settings);
}
