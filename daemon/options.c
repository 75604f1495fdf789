/* Parses gpad's command line, and applies it over the configuration file. */
#include "daemon/options.h"

#include <getopt.h>

#include "common/model/token-file.h"
#include "common/util/log.h"
#include "config.h"
#include "daemon/config-file.h"

#define DEFAULT_CONFIG "/etc/gpad.conf"

enum {
	OPTION_CONFIG = 256,
	OPTION_CHECK_CONFIG,
	OPTION_VERBOSE,
	OPTION_FIRST_SETTING,
};

static const char usage[] =
	"Usage: gpad [OPTION...]\n"
	"       gpad --check-config [FILE]\n"
	"\n"
	"Watch GPUs, the host, GPU ioctls and frames, and serve them as JSON.\n"
	"\n"
	"Options:\n"
	"      --socket PATH         serve on this Unix socket (" SYSTEM_SOCKET ")\n"
	"      --listen ADDR:PORT    also on this address, or 'none' (127.0.0.1:7472)\n"
	"      --token-file FILE     the port needs this bearer token; required beyond\n"
	"                            loopback\n"
	"      --allow-origin LIST   web pages from these origins may read the API\n"
	"      --process-data WHO    who sees a process: ps, owner or everyone (ps)\n"
	"      --trusted-readers LIST\n"
	"                            these users, @groups or 'token' see all of each\n"
	"      --interval MS         time between samples (1000)\n"
	"      --root DIR            replay the sys/ and proc/ under DIR (/)\n"
	"      --state-dir DIR       keep history in DIR (none)\n"
	"      --history-size MIB    the most that history takes there (64)\n"
	"      --history-interval S  time between its writes (60)\n"
	"      --config FILE         read settings from FILE (" DEFAULT_CONFIG "), or 'none';\n"
	"                            options override them\n"
	"      --check-config        check the settings and exit\n"
	"      --stall-threshold MS  a GPU ioctl longer than this is a stall (1)\n"
	"      --hitch-factor N      a hitch is over N times the recent median (2)\n"
	"      --hitch-excess MS     and at least this far above it (10)\n"
	"      --uprobes on|off      see the frames of GL programs that have no shim (on)\n"
	"      --exit-idle SECONDS   exit after this long with no client (0: never)\n"
	"      --verbose             show libbpf's messages\n"
	"  -h, --help                show this help\n"
	"  -V, --version             show the version\n"
	"\n"
	"See gpad(8) and gpad.conf(5) for more.\n";

/* Returns NULL if there is no file to read. */
static const char *config_path(const struct options *options)
{
	if (options->config)
		return strcmp(options->config, "none") == 0 ? NULL : options->config;
	return access(DEFAULT_CONFIG, F_OK) < 0 && errno == ENOENT ? NULL : DEFAULT_CONFIG;
}

/* Logs an error in a setting, with the option or the line that set it. */
static int refuse(const struct options *options, const struct config_lines *lines, const char *name,
		  const char *fault)
{
	size_t index = setting_find(name);

	if (options->values[index])
		log_error("--%s: %s", name, fault);
	else
		log_error("%s:%d: %s", config_path(options), lines->of_setting[index], fault);
	return EXIT_FAILURE;
}

static int load(const struct options *options, struct settings *settings)
{
	const char *path = config_path(options);
	struct config_lines lines = { 0 };
	struct token_error fault;

	settings_init(settings);
	settings->verbose = options->verbose;
	if (path && config_file_load(path, settings, &lines) < 0)
		return EXIT_FAILURE;
	for (size_t i = 0; i < SETTING_COUNT; i++)
		if (options->values[i] &&
		    !setting_parse(&setting_table[i], options->values[i], settings))
			return log_usage("--%s must be %s, not '%s'", setting_table[i].name,
					 setting_table[i].expected, options->values[i]);
	if (*settings->token_file &&
	    token_file_load(settings->token_file, settings->access.token, &fault) < 0)
		return refuse(options, &lines, "token-file", fault.text);
	if (!access_may_listen(&settings->access, address_channel(settings->listen)))
		return refuse(
			options, &lines, "listen",
			"the address is beyond loopback, which needs a token: set token-file");
	return OPTIONS_RUN;
}

static int check(const struct options *options, struct settings *settings)
{
	int status = load(options, settings);
	const char *path = config_path(options);

	if (status != OPTIONS_RUN)
		return status;
	if (path)
		log_notice("%s is valid", path);
	else
		log_notice("there is no %s, so the defaults apply",
			   options->config ? "file to read" : DEFAULT_CONFIG);
	return EXIT_SUCCESS;
}

int options_parse(int argc, char **argv, struct options *options, struct settings *settings)
{
	struct option table[SETTING_COUNT + 6] = {
		[SETTING_COUNT] = { "config", required_argument, NULL, OPTION_CONFIG },
		{ "check-config", no_argument, NULL, OPTION_CHECK_CONFIG },
		{ "verbose", no_argument, NULL, OPTION_VERBOSE },
		{ "help", no_argument, NULL, 'h' },
		{ "version", no_argument, NULL, 'V' },
	};
	bool only_check = false;
	int option;

	for (int i = 0; i < SETTING_COUNT; i++)
		table[i] = (struct option){ setting_table[i].name, required_argument, NULL,
					    OPTION_FIRST_SETTING + i };
	while ((option = getopt_long(argc, argv, ":hV", table, NULL)) != -1) {
		switch (option) {
		case 'h':
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		case 'V':
			puts("gpad " PACKAGE_VERSION);
			return EXIT_SUCCESS;
		case OPTION_CONFIG:
			options->config = optarg;
			break;
		case OPTION_CHECK_CONFIG:
			only_check = true;
			break;
		case OPTION_VERBOSE:
			options->verbose = true;
			break;
		default:
			if (option < OPTION_FIRST_SETTING)
				return log_bad_option(option, argv);
			options->values[option - OPTION_FIRST_SETTING] = optarg;
		}
	}
	if (only_check && !options->config && optind < argc)
		options->config = argv[optind++];
	if (optind < argc)
		return log_usage("unexpected argument '%s'", argv[optind]);
	return only_check ? check(options, settings) : load(options, settings);
}

int options_reload(const struct options *options, struct settings *settings)
{
	struct settings fresh;

	if (load(options, &fresh) != OPTIONS_RUN)
		return -EINVAL;
	if (!access_may_listen(&fresh.access, address_channel(settings->listen))) {
		log_error("gpad is listening beyond loopback, so it needs its token until it is "
			  "restarted");
		return -EINVAL;
	}
	settings_keep_fixed(&fresh, settings);
	*settings = fresh;
	return 0;
}
