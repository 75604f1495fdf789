/* 'gpactl export': converts a recording or a log for Perfetto, flame graphs or other tools. */
#include <signal.h>
#include <string.h>

#include "cli/flags.h"
#include "cli/gpactl/gpactl.h"
#include "cli/print/output.h"
#include "client/export/export.h"
#include "client/files/output-file.h"
#include "common/util/log.h"
#include "common/util/text.h"

#define FORMAT_NAMES "perfetto, folded, presentmon or mangohud"

static const char usage[] =
	"Usage: gpactl export [OPTION...] FILE\n"
	"\n"
	"Write a recording, or a frame log, for another tool. Folded stacks, for flame\n"
	"graphs, are those of the hitches, weighted by the microseconds that they lost.\n"
	"\n"
	"Options:\n"
	"  -f, --format NAME       " FORMAT_NAMES "; not needed\n"
	"                          if the output ends in .json (perfetto) or .folded\n"
	"  -o, --output FILE       where to write it, in place of standard output\n"
	"      --force             replace it even if it is of another kind\n"
	"  -p, --process NAME|PID  only this process\n"
	"      --series NAME       a log's frames as rendered, presented or displayed\n"
	"  -h, --help              show this help\n";

static const struct format {
	const char *name;
	export_fn *write;
	enum file_kind kind;
	const char *output; /* a pattern for the names that imply it, or NULL */
} formats[] = {
	{ "perfetto", export_perfetto, FILE_PERFETTO, "*.json" },
	{ "folded", export_folded, FILE_FOLDED_STACKS, "*.folded" },
	{ "presentmon", export_presentmon, FILE_PRESENTMON, NULL },
	{ "mangohud", export_mangohud, FILE_MANGOHUD, NULL },
};

static const struct format *find_format(const char *name, const char *output)
{
	for (const struct format *f = formats; f < formats + ARRAY_SIZE(formats); f++)
		if (name ? strcasecmp(f->name, name) == 0
			 : f->output && text_matches(output, f->output))
			return f;
	return NULL;
}

static int convert(const char *path, struct run_choice choice, const struct format *format,
		   const char *output, bool force, struct client_error *error)
{
	_cleanup_(run_tally_done) struct run_tally tally = { 0 };
	_cleanup_(output_file_close) struct output_file file = { 0 };
	int r = output_check_input(output, path, error);

	if (r >= 0)
		r = output_file_open(&file, output, format->kind, force, error);
	if (r >= 0)
		r = run_tally_read(&tally, path, choice, error);
	/* A trace has the metrics too, but a log has only frames. */
	if (r >= 0 && tally.frames == 0 &&
	    (format->kind == FILE_PRESENTMON || format->kind == FILE_MANGOHUD))
		r = output_file_require_empty(&file, "there is no frame to export", error);
	if (r >= 0)
		r = format->write(&tally, choice.process != NULL, file.stream, error);
	if (r == EXPORT_IS_EMPTY)
		r = output_file_require_empty(&file, "there is no hitch to export", error);
	if (r >= 0)
		r = output_file_commit(&file, error);
	if (r >= 0)
		log_notes(path, tally.file.notes);
	return r;
}

int command_export(int argc, char **argv)
{
	const char *name = NULL, *output = "-";
	struct run_choice choice = { 0 };
	bool force = false;
	const struct flag flags[] = {
		{ "format", 'f', .text = &name },
		{ "output", 'o', .text = &output },
		{ "force", .on = &force },
		RUN_CHOICE_FLAGS(choice),
		{ 0 },
	};
	int status = parse_flags(argc, argv, usage, flags);
	struct client_error error;
	const struct format *format;

	if (status != FLAGS_TAKEN)
		return status;
	if (argc - optind != 1)
		return log_usage("export takes one file to read; name the one to write with -o");
	format = find_format(name, output);
	if (!format && !name)
		return log_usage("export needs --format " FORMAT_NAMES);
	if (!format)
		return log_usage("--format must be " FORMAT_NAMES ", not '%s'", name);
	if (force && strcmp(output, "-") == 0)
		log_message("--force has no effect on standard output");
	if (format->kind == FILE_PRESENTMON && take_ptr(choice.series))
		log_message("--series has no effect on a PresentMon log, which has every series");
	signal(SIGXFSZ, SIG_IGN);
	hint_at_reading(argv[optind]);
	return conclude(convert(argv[optind], choice, format, output, force, &error), &error);
}
