/* 'gpactl report': summarizes a recording, another tool's log or a captured frame. */
#include "cli/print/report.h"
#include "cli/flags.h"
#include "cli/gpactl/gpactl.h"
#include "cli/print/format.h"
#include "cli/print/frame.h"
#include "cli/print/hitch.h"
#include "cli/print/output.h"
#include "cli/print/places.h"
#include "client/capture/file.h"
#include "client/capture/report.h"
#include "client/lookup.h"
#include "client/report/hitch-list.h"
#include "client/report/report.h"
#include "common/util/log.h"
#include "common/util/text.h"

#define ITEMS_SHOWN 20
#define GROUP_ITEMS_SHOWN 3

static const char usage[] =
	"Usage: gpactl report [OPTION...] FILE\n"
	"\n"
	"Sum up a recording, or a log of MangoHud, PresentMon, FrameView or Afterburner:\n"
	"frame rate, lows, frame times, hitches by cause and place, CPU, GPU and power,\n"
	"with advice. For a captured frame, list its items by cost.\n"
	"\n"
	"Options:\n"
	"  -p, --process NAME|PID  this process, not the one with most frames\n"
	"      --series NAME       a log's frames as rendered, presented or displayed\n"
	"      --hitches           list every hitch instead, of all processes unless -p\n"
	"      --stacks            print the whole stacks under each hitch\n"
	"  -g, --group-by WHAT     a frame's items by region, program or target\n"
	"      --tree              a frame's items in order, in their regions or targets\n"
	"      --all               all places, or items, not only the costliest\n"
	"      --json              print JSON\n"
	"  -h, --help              show this help\n";

static int show_frame(const char *path, struct run_choice choice, struct frame_view view, bool json)
{
	_cleanup_(captured_frame_done) struct captured_frame frame = { 0 };
	json_auto_t *report = NULL;
	struct client_error error;
	int r;

	if (choice.process)
		return log_usage(
			"--process is for a recording: a captured frame is of one process");
	if (choice.series)
		log_message("--series has no effect on a captured frame");
	if (json && (view.grouping || view.as_tree))
		log_message("%s has no effect on JSON, which has every item and group",
			    view.as_tree ? "--tree" : "--group-by");
	if (!view.limit)
		view.limit = view.grouping ? GROUP_ITEMS_SHOWN : ITEMS_SHOWN;
	r = frame_file_read(path, &frame, &error);
	if (r >= 0 && !json)
		r = print_frame_report(&frame, &view, &error);
	else if (r >= 0 && !(report = frame_report(&frame)))
		r = fail_to_fit(&error, path);
	if (r < 0)
		return conclude(r, &error);
	if (json)
		print_json(report);
	log_notes(path, frame.notes);
	if (!json && frame.items.count > 0)
		log_hint("'gpactl inspect %s' shows the costliest; add a number for another", path);
	return conclude(0, &error);
}

static int show_run(const char *path, struct run_choice choice, struct report_view view, bool json)
{
	json_auto_t *report = NULL;
	struct client_error error;
	int r;

	hint_at_reading(path);
	r = report_file(path, choice, &report, &error);
	if (r < 0)
		return conclude(r, &error);
	if (view.with_all_places &&
	    (json || json_array_size(api_lookup(report, "hitches.places")) <= PLACES_SHOWN))
		log_message("--all has no effect, since no place is left out");
	if (json)
		print_json(report);
	else
		print_report(report, view);
	log_notes(path, api_lookup(report, "notes"));
	return conclude(r, &error);
}

static void print_hitches_as_json(const struct hitch_list *list)
{
	fputs("{\"hitches\":[", stdout);
	for (size_t i = 0; i < list->count; i++)
		printf("%s%s", i > 0 ? "," : "", list->items[i].text);
	puts("]}");
}

static void print_hitches(const struct hitch_list *list, bool with_stacks)
{
	print_hitch_heading();
	for (size_t i = 0; i < list->count; i++) {
		json_auto_t *json = json_loads(list->items[i].text, 0, NULL);

		print_hitch_row(json, with_stacks);
	}
}

static int list_hitches(const char *path, struct run_choice choice, struct report_view view,
			bool json)
{
	_cleanup_(hitch_list_done) struct hitch_list list = { 0 };
	struct client_error error;
	int r;

	hint_at_reading(path);
	r = hitch_list_read(&list, path, choice, &error);
	if (r < 0)
		return conclude(r, &error);
	if (json)
		print_hitches_as_json(&list);
	else
		print_hitches(&list, view.with_stacks);
	log_notes(path, list.notes);
	return conclude(r, &error);
}

int command_report(int argc, char **argv)
{
	struct frame_view view = { 0 };
	struct report_view run_view = { 0 };
	struct run_choice choice = { 0 };
	bool json = false, all = false, hitches = false;
	const struct flag flags[] = {
		RUN_CHOICE_FLAGS(choice),
		{ "hitches", .on = &hitches },
		{ "stacks", .on = &run_view.with_stacks },
		{ "group-by", 'g', .text = &view.grouping },
		{ "tree", .on = &view.as_tree },
		{ "all", .on = &all },
		{ "json", .on = &json },
		{ 0 },
	};
	int status = parse_flags(argc, argv, usage, flags);

	if (status != FLAGS_TAKEN)
		return status;
	view.limit = all ? SIZE_MAX : 0;
	if (view.grouping && !text_matches(view.grouping, "@(region|program|target)"))
		return log_usage("--group-by takes region, program or target, not '%s'",
				 view.grouping);
	if (view.grouping && view.as_tree)
		return log_usage("--group-by and --tree are two different orders; give only one");
	if (argc - optind != 1)
		return log_usage("report takes one file%s",
				 argc - optind == 2 ? "; 'gpactl compare' takes two" : "");
	if (frame_file_is(argv[optind]))
		return hitches || run_view.with_stacks
			       ? log_usage("%s is for a recording or a log, and %s is a "
					   "captured frame",
					   hitches ? "--hitches" : "--stacks", argv[optind])
			       : show_frame(argv[optind], choice, view, json);
	if (json && run_view.with_stacks)
		log_message("--stacks has no effect on JSON, which always has them");
	if (view.grouping || view.as_tree)
		log_message("%s has no effect, since it applies only to a captured frame",
			    view.as_tree ? "--tree" : "--group-by");
	if (all && hitches)
		log_message("--all has no effect, since --hitches leaves none out");
	run_view.with_all_places = all;
	return (hitches ? list_hitches : show_run)(argv[optind], choice, run_view, json);
}
