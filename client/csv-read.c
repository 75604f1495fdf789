/* Reads the rows of a MangoHud or PresentMon log as frames, hitches and sensor values. */
#include <inttypes.h>
#include <math.h>

#include "client/csv-layout.h"
#include "client/hitch-finder.h"
#include "client/run-file.h"
#include "common/clock.h"
#include "common/metrics.h"
#include "common/text.h"

#define FRAME_TIME_MAX_NS (86400 * NS_PER_S)
/* With no frame before it, MangoHud's first can have the time since the machine started. */
#define FIRST_FRAME_MAX_NS (10 * NS_PER_S)
#define SAMPLED_FACTOR 1.5

static const struct {
	const char *path;
	double factor;
} metrics[NUMBER_COLUMNS] = {
	[COLUMN_CPU_LOAD] = { "host.cpu.busy_percent", 1 },
	[COLUMN_CPU_POWER] = { "host.rapl[package-0].power_w", 1 },
	[COLUMN_GPU_LOAD] = { "gpus[0].busy_percent", 1 },
	[COLUMN_GPU_TEMPERATURE] = { "gpus[0].temperature_c", 1 },
	[COLUMN_GPU_CLOCK] = { "gpus[0].clock_mhz", 1 },
	[COLUMN_GPU_MEMORY_CLOCK] = { "gpus[0].memory_clock_mhz", 1 },
	[COLUMN_GPU_VRAM] = { "gpus[0].vram_used_bytes", 0x1p30 },
	[COLUMN_GPU_POWER] = { "gpus[0].power_w", 1 },
};

struct reader {
	struct run_file *file;
	const struct run_visitor *visitor;
	struct client_error *error;
	struct log_layout layout;
	struct csv_row row;
	double numbers[LOG_COLUMNS]; /* of that row */
	int tags[NUMBER_COLUMNS];
	struct hitch_finder finder;

	uint64_t frames, untimed;
	double time_ns, least_elapsed_ns, most_elapsed_ns;
	bool has_gpu_load;
	/* The first row since the last frame that is no frame. */
	uint64_t odd_line;
	bool odd_has_number;
	char odd_cell[48];
};

static void reader_free(struct reader *reader)
{
	hitch_finder_done(&reader->finder);
	free(reader);
}

DEFINE_CLEANUP(struct reader *, reader_free)

static const char *cell_of(const struct reader *reader, enum log_column column)
{
	return log_cell(&reader->layout, &reader->row, column);
}

static double number_of(const struct reader *reader, enum log_column column)
{
	return reader->numbers[column];
}

static int fail_at(const struct reader *reader, uint64_t line, const char *cell, const char *why)
{
	return client_fail(reader->error, -EBADMSG, "%s:%" PRIu64 ": '%.40s' %s",
			   reader->file->lines.path, line, cell, why);
}

/* The cell that shows the row to be no frame's, such as a total or a remark; or NULL. */
static const char *odd_cell(const struct reader *reader)
{
	enum log_column mark = reader->layout.is_mangohud ? COLUMN_FPS : COLUMN_PID;

	for (enum log_column column = 0; column <= COLUMN_BETWEEN_PRESENTS; column++)
		if (!csv_is_missing(cell_of(reader, column)) && isnan(number_of(reader, column)))
			return cell_of(reader, column);
	if (reader->layout.places[mark] < 0 || !isnan(number_of(reader, mark)) ||
	    text_matches(cell_of(reader, mark), "?(-)@(inf|nan)"))
		return NULL;
	/* MangoHud's rate follows from the frame time, so nothing is lost without it. */
	if (mark == COLUMN_FPS && csv_is_missing(cell_of(reader, mark)) &&
	    !isnan(number_of(reader, COLUMN_ELAPSED)))
		return NULL;
	return *cell_of(reader, mark) ? cell_of(reader, mark) : reader->row.cells[0];
}

/* Where frames are generated, only the presents count them all. */
static double frame_time_of(const struct reader *reader)
{
	double own = number_of(reader, COLUMN_FRAME_TIME);
	double presents = number_of(reader, COLUMN_BETWEEN_PRESENTS);

	if (presents > 0 && (reader->layout.places[COLUMN_FRAME_TYPE] >= 0 || own == 0))
		return presents;
	return isnan(own) ? presents : own;
}

static int find_window(struct reader *reader)
{
	struct run_file *file = reader->file;
	double number = number_of(reader, COLUMN_PID);
	int64_t pid = number >= 0 && number <= UINT32_MAX ? (int64_t)number : 0;
	uint64_t id = strtoull(cell_of(reader, COLUMN_SWAP_CHAIN), NULL, 16);
	size_t known = file->window_count;
	int place = run_file_window(file, pid, id, reader->error);
	json_auto_t *about = NULL;
	char name[256];

	if (file->window_count > known && *cell_of(reader, COLUMN_APPLICATION)) {
		text_copy(name, sizeof(name), cell_of(reader, COLUMN_APPLICATION));
		about = json_pack("{ss}", "name", name);
		run_file_describe_process(file, pid, about);
	}
	return place;
}

/* Later frames follow from their own lengths, which a spreadsheet rounds less. */
static uint64_t start_of_window(const struct reader *reader)
{
	double ns = number_of(reader, COLUMN_START_MS) * NS_PER_MS;

	FILL(ns, number_of(reader, COLUMN_START_S) * NS_PER_S);
	return ns >= 0 && ns / NS_PER_US < (double)RUN_TIME_MAX_US ? (uint64_t)ns : 0;
}

static int look_for_hitch(struct reader *reader, const struct run_frame *frame)
{
	json_auto_t *hitch = NULL;

	if (hitch_finder_take(&reader->finder, reader->file, frame, &hitch) < 0)
		return fail_to_fit(reader->error, reader->file->lines.path);
	if (hitch)
		reader->visitor->hitch(reader->visitor->userdata, frame->window, hitch);
	return 0;
}

/* MangoHud writes 0 for a sensor that it lacks. A load of 0 is real once the GPU has answered. */
static void emit_values(struct reader *reader, uint64_t time_ns)
{
	for (enum log_column column = FIRST_METRIC_COLUMN; column < NUMBER_COLUMNS; column++) {
		double value = number_of(reader, column);

		reader->has_gpu_load |= column >= COLUMN_GPU_LOAD && value > 0;
		if (reader->tags[column] >= 0 &&
		    (value > 0 ||
		     (value == 0 && column == COLUMN_GPU_LOAD && reader->has_gpu_load)))
			reader->visitor->value(reader->visitor->userdata, reader->tags[column],
					       time_ns, value * metrics[column].factor);
	}
}

static int emit_frame(struct reader *reader, double time_ns)
{
	double swap_ns = number_of(reader, COLUMN_SWAP_TIME) * NS_PER_MS;
	double elapsed_ns = number_of(reader, COLUMN_ELAPSED);
	struct run_frame frame = { .time_ns = (uint64_t)llround(time_ns) };
	int place = find_window(reader), r;
	const struct run_window *window;

	if (place < 0)
		return place == -ENOENT ? 0 : place;
	window = &reader->file->windows[place];
	frame.window = (size_t)place;
	frame.number = window->number + 1;
	frame.end_ns = (window->number ? window->end_ns : start_of_window(reader)) + frame.time_ns;
	frame.swap_ns = swap_ns >= 0 && swap_ns <= time_ns ? (uint64_t)swap_ns : RUN_TIME_UNKNOWN;
	if (frame.end_ns / NS_PER_US > RUN_TIME_MAX_US)
		return fail_at(reader, reader->file->lines.number,
			       cell_of(reader, COLUMN_FRAME_TIME),
			       "makes the log over a century long");
	reader->frames++;
	reader->time_ns += time_ns;
	reader->least_elapsed_ns = fmin(reader->least_elapsed_ns, elapsed_ns);
	reader->most_elapsed_ns = fmax(reader->most_elapsed_ns, elapsed_ns);
	r = run_file_emit_frame(reader->file, reader->visitor, &frame, reader->error);
	if (r >= 0 && reader->visitor->hitch)
		r = look_for_hitch(reader, &frame);
	if (r >= 0)
		emit_values(reader, frame.end_ns);
	return r;
}

static bool has_number(const struct reader *reader)
{
	for (enum log_column column = 0; column < NUMBER_COLUMNS; column++)
		if (!isnan(number_of(reader, column)))
			return true;
	return false;
}

/* Units above the frames and totals below them are harmless. Elsewhere it may have been one. */
static void note_odd_row(struct reader *reader, const char *cell)
{
	if (reader->odd_line)
		return;
	reader->odd_line = reader->file->lines.number;
	reader->odd_has_number = has_number(reader);
	text_copy(reader->odd_cell, sizeof(reader->odd_cell), cell);
}

static void leave_out_odd_rows(struct reader *reader, const char *where)
{
	if (reader->odd_line)
		run_file_note(reader->file, "line %" PRIu64 " ('%s'), %s the frames, is left out",
			      reader->odd_line, reader->odd_cell, where);
	reader->odd_line = 0;
}

static int read_row(struct reader *reader)
{
	const struct lines *lines = &reader->file->lines;
	const struct csv_row *row = &reader->row;
	const char *odd;
	double time_ns;

	for (enum log_column column = 0; column < LOG_COLUMNS; column++)
		reader->numbers[column] =
			reader->layout.places[column] >= 0 &&
					(column < NUMBER_COLUMNS || column == COLUMN_PID)
				? csv_number(cell_of(reader, column), reader->layout.decimal_mark)
				: NAN;
	if (csv_cells_in_use(row) == 0 || (*row->cells[0] == '#' && !has_number(reader)))
		return 0;
	/* Two logs were joined, and what lay between them was the second one's preamble. */
	if (log_row_is_heading(&reader->layout, row)) {
		if (reader->odd_has_number)
			leave_out_odd_rows(reader, "among");
		reader->odd_line = 0;
		return 0;
	}
	odd = odd_cell(reader);
	if (odd) {
		note_odd_row(reader, odd);
		return 0;
	}
	if (!lines->is_ended && row->count < reader->layout.cell_count) {
		run_file_note(reader->file, "the last line is cut short, and is left out");
		reader->file->is_complete = false;
		return 0;
	}
	if (reader->odd_line && (reader->frames > 0 || reader->odd_has_number))
		return fail_at(
			reader, reader->odd_line, reader->odd_cell,
			"is not a number, in a row among the frames: mend or remove the row");
	leave_out_odd_rows(reader, "above");
	if (csv_cells_in_use(row) > reader->layout.cell_count)
		return fail_at(
			reader, lines->number, row->cells[csv_cells_in_use(row) - 1],
			"lies beyond the heading's last column: do the numbers have commas?");

	time_ns = frame_time_of(reader) * reader->layout.frame_time_ns;
	if (isnan(time_ns) || time_ns == 0 ||
	    (reader->layout.is_mangohud && reader->frames + reader->untimed == 0 &&
	     time_ns > FIRST_FRAME_MAX_NS)) {
		reader->untimed++;
		return 0;
	}
	if (time_ns < 1 || time_ns > FRAME_TIME_MAX_NS)
		return fail_at(reader, lines->number,
			       *cell_of(reader, COLUMN_FRAME_TIME)
				       ? cell_of(reader, COLUMN_FRAME_TIME)
				       : cell_of(reader, COLUMN_BETWEEN_PRESENTS),
			       "is not a frame time from 1 ns to a day");
	return emit_frame(reader, time_ns);
}

static int finish(struct reader *reader)
{
	struct run_file *file = reader->file;
	double elapsed_ns = reader->most_elapsed_ns - reader->least_elapsed_ns;

	if (reader->frames == 0 && reader->odd_line)
		return fail_at(reader, reader->odd_line, reader->odd_cell, "is not a number");
	if (reader->frames == 0)
		return client_fail(reader->error, -ENODATA, "%s has a heading, but no frame times",
				   file->lines.path);
	leave_out_odd_rows(reader, "below");
	if (reader->untimed)
		run_file_note(file, "%" PRIu64 " row%s no frame time, and %s left out",
			      reader->untimed, reader->untimed == 1 ? " has" : "s have",
			      reader->untimed == 1 ? "is" : "are");
	if (elapsed_ns > SAMPLED_FACTOR * reader->time_ns) {
		file->is_sampled = true;
		json_object_set_new(file->about, "duration_s", json_real(elapsed_ns / NS_PER_S));
		run_file_note(file,
			      "the log has only about one frame in %.0f, so its figures are "
			      "estimates and its hitches unknown: use MangoHud's log_interval=0",
			      elapsed_ns / reader->time_ns);
	}
	return 0;
}

int frame_csv_read(struct run_file *file, const struct run_visitor *visitor,
		   struct client_error *error)
{
	_cleanup_(reader_freep) struct reader *reader = calloc(1, sizeof(*reader));
	const struct log_layout *layout = &reader->layout;
	int r;

	if (!reader)
		return fail_to_fit(error, file->lines.path);
	reader->file = file;
	reader->visitor = visitor;
	reader->error = error;
	reader->least_elapsed_ns = reader->most_elapsed_ns = NAN;
	r = log_layout_find(&file->lines, &reader->row, &reader->layout, error);
	if (r < 0)
		return r;
	file->format = layout->is_mangohud ? "mangohud" : "presentmon";
	if (*layout->gpu)
		json_object_set_new(file->gpus, "0", json_pack("{ss}", "name", layout->gpu));
	for (enum log_column column = FIRST_METRIC_COLUMN; column < NUMBER_COLUMNS; column++)
		reader->tags[column] =
			visitor->metric && layout->places[column] >= 0
				? visitor->metric(visitor->userdata, metrics[column].path)
				: -1;
	while (r >= 0 && (r = csv_next(&file->lines, layout->separator, &reader->row, error)) > 0)
		r = read_row(reader);
	return r < 0 ? r : finish(reader);
}
