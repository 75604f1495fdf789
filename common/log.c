#include "common/log.h"

#include <stdarg.h>
#include <string.h>

#include "common/text.h"

static _printf_(1, 0) void log_line(const char *format, va_list args, const char *cause)
{
	char line[1024];

	vsnprintf(line, sizeof(line), format, args);
	text_make_printable(line);
	fprintf(stderr, "%s: %s%s%s\n", program_invocation_short_name, line, cause ? ": " : "",
		cause ? cause : "");
}

void log_message(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(format, args, NULL);
	va_end(args);
}

int log_errno(int r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(format, args, strerror(-r));
	va_end(args);
	return r;
}

int log_usage(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_line(format, args, NULL);
	va_end(args);
	fprintf(stderr, "Try '%s --help'.\n", program_invocation_short_name);
	return EXIT_USAGE;
}

int log_bad_option(int returned, char *const *argv)
{
	const char *word = argv[optind - 1];

	if (returned == ':')
		return log_usage("%s needs a value", word);
	/* Inside a cluster of short options, optind has not moved past the word yet. */
	if (optopt && strncmp(word, "--", 2) != 0)
		return log_usage("unknown option '-%c'", optopt);
	return log_usage("unknown option '%s'", word);
}
