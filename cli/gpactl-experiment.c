#include <getopt.h>
#include <math.h>
#include <string.h>

#include "cli/attach.h"
#include "cli/gpactl.h"
#include "cli/item-text.h"
#include "cli/override-names.h"
#include "cli/report-text.h"
#include "cli/watch-options.h"
#include "cli/watch-text.h"
#include "cli/when.h"
#include "client/api.h"
#include "client/experiment-setup.h"
#include "client/experiment.h"
#include "client/frame-file.h"
#include "client/gallery.h"
#include "client/notes.h"
#include "client/shader/shader.h"
#include "common/log.h"

#define DURATION_DEFAULT_S 4
#define DURATION_MAX_S 600

static const char usage[] =
	"Usage: gpactl experiment [OPTION...] PID --select WHAT [OVERRIDE...]\n"
	"       gpactl experiment [OPTION...] PID --select WHAT --watch LINE:EXPRESSION\n"
	"\n"
	"Change only some items of a running OpenGL program's frames, and measure the\n"
	"time that this saves; or see a value in the shader of one draw. Afterwards the\n"
	"program draws as before.\n"
	"\n"
	"Selection; what is given together must all hold:\n"
	"  -s, --select WHAT     items such as 7 or 10-20,25; region=NAME; program=N; all\n"
	"      --capture FILE    the numbers are this capture's: check that they fit\n"
	"\n"
	"Changes, besides the names of 'gpactl override':\n"
	"      --override NAMES  the same, between commas\n"
	"      --filter MODE     nearest, bilinear, trilinear or anisotropic\n"
	"      --shrink N        textures with 1/N of their width and height\n"
	"      --set NAME=VALUE  a piece of GL state, such as GL_CULL_FACE=on\n"
	"      --shader FILE     this shader, for the stage of its ending, such as .frag\n"
	"      --stage NAME      or for this stage, such as vertex or fragment\n"
	"\n"
	"Seeing a value, in the fragment shader or with --stage vertex:\n"
	"  -w, --watch LINE:EXPRESSION\n"
	"                        its value once that line has run\n"
	"      --pixel X,Y       at this pixel, from the bottom left; else in the middle\n"
	"      --vertices RANGE  for these, such as 100-120; the first 32, or in JSON all\n"
	"      --hit N           the Nth time that the line runs; else the last\n"
	"\n"
	"Options:\n"
	"  -d, --duration TIME   measure for up to this long; 4s\n"
	"      --method NAME     time by finish or by timestamps, whatever the renderer\n"
	"  -o, --output DIR      write the images as PNG: before and after, or the values\n"
	"      --json            print JSON\n"
	"  -h, --help            show this help\n"
	"\n"
	"See gpactl(1) for more.\n";

struct job {
	struct experiment_run run;
	struct experiment_setup *setup;
	struct override_choice choice;
	struct watch watch;
	const char *shader, *stage;
	bool has_selection, json;
	struct gallery gallery;
	struct frame capture;
	struct channel channel;
	struct client_error error;
};

static void job_done(struct job *self)
{
	experiment_done(&self->run);
	watch_values_done(&self->watch.values);
	gallery_close(&self->gallery);
	frame_done(&self->capture);
}

static void print_estimate(const json_t *row, const char *key, const char *uncertainty,
			   int decimals)
{
	if (isnan(api_number(row, key)))
		printf(" %8s   %6s", UNKNOWN_TEXT, "");
	else
		printf(" %8.*f +- %-5.*f", decimals, api_number(row, key), decimals,
		       api_number(row, uncertainty));
}

static void print_result(const json_t *result)
{
	static const char *const rows[][2] = { { "selection", "selection" },
					       { "gpu_work", "all items" },
					       { "frame", "frame" } };
	int decimals = api_number(result, "selection.before_ms") < 1 ? 3 : 2;
	const json_t *file;
	size_t i;

	printf("%s (pid %.0f): %.0f of %.0f items selected, %.0f changed; %.0f rounds\n\n",
	       format_text_at(result, "name").text, api_number(result, "pid"),
	       api_number(result, "selected_item_count"), api_number(result, "frame_item_count"),
	       api_number(result, "changed_item_count"), api_number(result, "round_count"));
	printf("%-9s %11s %17s %17s %11s\n", "TIME OF", "BEFORE ms", "AFTER ms", "SAVED ms",
	       "SAVED");
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const json_t *row = api_lookup(result, rows[i][0]);

		printf("%-9s", rows[i][1]);
		print_estimate(row, "before_ms", "before_uncertainty_ms", decimals);
		print_estimate(row, "after_ms", "after_uncertainty_ms", decimals);
		print_estimate(row, "saved_ms", "saved_uncertainty_ms", decimals);
		if (json_is_true(api_lookup(row, "significant")))
			printf(" %4.0f%% +- %.0f\n", api_number(row, "saved_percent"),
			       api_number(row, "saved_uncertainty_percent"));
		else
			puts("  within noise");
	}
	printf("\n+- is a 95%% confidence interval. Items are timed by %s.\n",
	       api_text(result, "time_method", ""));
	if (!isnan(api_number(result, "changed_pixels")))
		printf("%.0f pixels of the window differ%s\n", api_number(result, "changed_pixels"),
		       api_lookup(result, "files") ? ":" : "; -o DIR saves the images.");
	json_array_foreach(api_lookup(result, "files"), i, file)
		printf("  %s\n", format_text(json_string_value(file)).text);
}

static int save_view(struct job *self, enum view view)
{
	static const char *const names[VIEWS][3] = {
		{ "before", "after", "difference" },
		{ "selection-before", "selection-after", "selection-difference" },
	};
	const struct picture *before = &self->run.before[view], *after = &self->run.after[view];
	_cleanup_(picture_done) struct picture mask = { 0 };
	int r;

	if (picture_of_difference(before, after, &mask) < 0) {
		notes_add(
			json_object_get(self->run.result, "notes"),
			"there are no images of the %s: it could not be read, or its size changed",
			view == VIEW_FRAME ? "window" : "selection's target");
		return 0;
	}
	r = gallery_add(&self->gallery, names[view][0], before, true, &self->error);
	r = r < 0 ? r : gallery_add(&self->gallery, names[view][1], after, true, &self->error);
	return r < 0 ? r
		     : gallery_add_marked(&self->gallery, names[view][2], before, &mask,
					  &self->error);
}

static int save_values(struct job *self)
{
	_cleanup_(picture_done) struct picture view = { 0 }, exact = { 0 };
	int r;

	if (watch_pictures(&self->watch.values, &view, &exact) < 0)
		return client_fail(&self->error, -ENOMEM, "the image does not fit in memory");
	r = gallery_add(&self->gallery, "watch", &view, false, &self->error);
	return r < 0 ? r : gallery_add_raw(&self->gallery, "watch", &exact, &self->error);
}

/* The figures are shown even if the images cannot be saved. */
static int show(struct job *self)
{
	const bool is_watch = self->watch.point.line;
	int r = is_watch && self->gallery.folder ? save_values(self) : 0;

	for (enum view view = 0; r >= 0 && !is_watch && self->gallery.folder && view < VIEWS;
	     view++)
		r = save_view(self, view);
	if (self->gallery.folder)
		json_object_set(self->run.result, "files", self->gallery.files);
	(self->json ? print_json : is_watch ? print_watch : print_result)(self->run.result);
	log_notes(self->channel.name, api_lookup(self->run.result, "notes"));
	return r;
}

static int run(struct job *self, pid_t pid)
{
	struct daemon_address daemon;
	struct tool_reply reply;
	int r = self->shader ? shader_read(self->shader, self->setup->change.source, &self->error)
			     : 0,
	    status;

	if (r >= 0 && self->run.capture_path) {
		r = frame_file_read(self->run.capture_path, &self->capture, &self->error);
		self->run.capture = &self->capture;
	}
	r = r < 0 ? r : attach(pid, &daemon, &self->channel, &self->error);
	if (r >= 0 && self->gallery.folder)
		r = gallery_open(&self->gallery, &self->error);
	r = r < 0 ? r
		  : experiment_start(&self->run, self->watch.point.line ? PASS_SOURCES : PASS_ITEMS,
				     &self->error);
	r = r < 0 ? r
		  : await_tools(&self->channel, &(struct tool_request){ 0 }, &reply, &self->error);
	if (r >= 0)
		r = self->watch.point.line ? watch_finish(&self->watch, &self->run, &self->error)
					   : experiment_finish(&self->run, &self->error);
	channel_close(&self->channel);
	status = detach(&self->channel, r < 0 ? r : show(self), &self->error);
	if (self->run.message)
		print_lines(stderr, self->run.message, false);
	return status;
}

static int take_change(struct job *self, int option)
{
	struct item_change *change = &self->setup->change;

	self->has_selection |= option == 's';
	if (option == 's')
		return selection_add(&self->setup->selection, optarg, &self->error);
	if (option == 'f')
		return change_set_filter(change, optarg, &self->error);
	return (option == 'k' ? change_set_shrink : change_add_setting)(change, optarg,
									&self->error);
}

/* Returns 0, or EXIT_USAGE once it has said what is wrong. */
static int take_option(struct job *self, int option, char **argv)
{
	double seconds;

	switch (option) {
	case 's':
	case 'f':
	case 'k':
	case 'e':
		return take_change(self, option) < 0 ? log_usage("%s", self->error.message) : 0;
	case 'w':
	case 'x':
	case 'n':
	case 't':
		return take_watch_option(&self->watch, option, optarg);
	case 'v':
		return choose_overrides(optarg, &self->choice) ? 0 : EXIT_USAGE;
	case 'm':
		return parse_method(optarg, &self->run.flags) ? 0 : EXIT_USAGE;
	case 'd':
		if (!parse_duration(optarg, &seconds) || seconds < 0.001 ||
		    seconds > DURATION_MAX_S)
			return log_usage("--duration takes a time from 1ms to 10m, not '%s'",
					 optarg);
		self->run.duration_ns = (uint64_t)(seconds * NS_PER_S);
		return 0;
	case 'r':
		if (self->shader)
			return log_usage("an experiment takes one shader");
		self->shader = optarg;
		return 0;
	case 'g':
		self->stage = optarg;
		return 0;
	case 'c':
		self->run.capture_path = optarg;
		return 0;
	case 'o':
		self->gallery.folder = optarg;
		return 0;
	case 'j':
		self->json = true;
		return 0;
	default:
		return log_bad_option(option, argv);
	}
}

static int check_watch(struct job *self)
{
	struct item_change *change = &self->setup->change;

	if (!change_is_empty(change))
		return log_usage("--watch goes with no change but --shader");
	change->stage = STAGE_FRAGMENT;
	if ((self->shader || self->stage) &&
	    shader_stage_of(self->shader, self->stage, &change->stage, &self->error) < 0)
		return log_usage("%s", self->error.message);
	return check_watch_options(&self->watch, change->stage, self->gallery.folder, self->json);
}

static int check_options(struct job *self)
{
	struct item_change *change = &self->setup->change;

	change->overrides = self->choice.overrides;
	if (!self->has_selection)
		return log_usage(
			"experiment needs a selection, such as --select 7 or --select all");
	if (self->watch.point.line)
		return check_watch(self);
	if (self->watch.pixel_count || self->watch.vertex_count || self->watch.point.hit)
		return log_usage("--pixel, --vertices and --hit go with --watch");
	if (!self->shader && change_is_empty(change))
		return log_usage(
			"experiment needs a change, such as simple-fragment or --shrink 4");
	if (self->stage && !self->shader)
		return log_usage("--stage goes with --shader or --watch");
	if (self->shader && change->overrides & BIT(OVERRIDE_SIMPLE_FRAGMENT))
		return log_usage(
			"simple-fragment and --shader both replace the program, so take one");
	if (self->shader &&
	    shader_stage_of(self->shader, self->stage, &change->stage, &self->error) < 0)
		return log_usage("%s", self->error.message);
	return 0;
}

int command_experiment(int argc, char **argv)
{
	static const struct option options[] = {
		{ "select", required_argument, NULL, 's' },
		{ "capture", required_argument, NULL, 'c' },
		{ "override", required_argument, NULL, 'v' },
		{ "filter", required_argument, NULL, 'f' },
		{ "shrink", required_argument, NULL, 'k' },
		{ "set", required_argument, NULL, 'e' },
		{ "shader", required_argument, NULL, 'r' },
		{ "stage", required_argument, NULL, 'g' },
		{ "watch", required_argument, NULL, 'w' },
		{ "pixel", required_argument, NULL, 'x' },
		{ "vertices", required_argument, NULL, 'n' },
		{ "hit", required_argument, NULL, 't' },
		{ "duration", required_argument, NULL, 'd' },
		{ "method", required_argument, NULL, 'm' },
		{ "output", required_argument, NULL, 'o' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static struct experiment_setup setup;
	_cleanup_(job_done) struct job self = {
		.run = { .stream.channel = &self.channel,
			 .setup = &setup,
			 .duration_ns = DURATION_DEFAULT_S * NS_PER_S },
		.setup = &setup,
		.channel.fd = -1,
	};
	int option;
	pid_t pid;

	while ((option = getopt_long(argc, argv, ":s:w:d:o:h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(usage, stdout);
			return EXIT_SUCCESS;
		}
		if (take_option(&self, option, argv) != 0)
			return EXIT_USAGE;
	}
	if (!parse_pid("experiment", argv[optind], &pid))
		return EXIT_USAGE;
	while (++optind < argc)
		if (!choose_overrides(argv[optind], &self.choice))
			return EXIT_USAGE;
	return check_options(&self) ? EXIT_USAGE : run(&self, pid);
}
