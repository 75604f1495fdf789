#include "client/csv-layout.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/text.h"

#define SEPARATORS ",;\t|"
#define HEADING_LINES_MAX 100
#define SAMPLE_ROWS 2000

/* In lower case, with only letters and digits. The first name that a log has is the one used. */
static const char *const names[LOG_COLUMNS][3] = {
	[COLUMN_FRAME_TIME] = { "msbetweenappstart", "frametime" },
	[COLUMN_BETWEEN_PRESENTS] = { "msbetweenpresents" },
	[COLUMN_SWAP_TIME] = { "msinpresentapi", "mscpuwait", "cpuwait" },
	[COLUMN_FPS] = { "fps" },
	[COLUMN_ELAPSED] = { "elapsed" },
	[COLUMN_START_MS] = { "cpustarttimeinms", "cpustarttime", "timeinms" },
	[COLUMN_START_S] = { "timeinseconds" },
	[COLUMN_CPU_LOAD] = { "cpuload", "cpuutilization" },
	[COLUMN_CPU_POWER] = { "cpupower" },
	[COLUMN_GPU_LOAD] = { "gpuload", "gpuutilization" },
	[COLUMN_GPU_TEMPERATURE] = { "gputemp", "gputemperature" },
	[COLUMN_GPU_CLOCK] = { "gpucoreclock", "gpufrequency" },
	[COLUMN_GPU_MEMORY_CLOCK] = { "gpumemclock" },
	[COLUMN_GPU_VRAM] = { "gpuvramused" },
	[COLUMN_GPU_POWER] = { "gpupower" },
	[COLUMN_APPLICATION] = { "application" },
	[COLUMN_PID] = { "processid" },
	[COLUMN_SWAP_CHAIN] = { "swapchainaddress" },
	[COLUMN_FRAME_TYPE] = { "frametype" },
};

static bool is_named(const char *cell, const char *name)
{
	for (; *cell; cell++)
		if (isalnum((unsigned char)*cell) && tolower((unsigned char)*cell) != *name++)
			return false;
	return !*name;
}

static int find_cell(const struct csv_row *row, const char *name, size_t from)
{
	for (size_t i = from; name && i < row->count; i++)
		if (is_named(row->cells[i], name))
			return (int)i;
	return -1;
}

static bool place_columns(const struct csv_row *row, struct log_layout *layout)
{
	int *places = layout->places;

	for (enum log_column column = 0; column < LOG_COLUMNS; column++) {
		places[column] = -1;
		for (size_t i = 0; places[column] < 0 && i < ARRAY_SIZE(*names); i++)
			places[column] = find_cell(row, names[column][i], 0);
	}
	layout->is_mangohud = places[COLUMN_FPS] >= 0 && find_cell(row, "frametime", 0) >= 0 &&
			      places[COLUMN_PID] < 0;
	layout->cell_count = csv_cells_in_use(row);
	/* Other tools have a column "frametime" too, in units of their own. */
	return layout->is_mangohud || places[COLUMN_BETWEEN_PRESENTS] >= 0 ||
	       find_cell(row, "msbetweenappstart", 0) >= 0 ||
	       (places[COLUMN_FRAME_TIME] >= 0 &&
		(places[COLUMN_PID] >= 0 || places[COLUMN_APPLICATION] >= 0 ||
		 places[COLUMN_START_MS] >= 0));
}

const char *log_cell(const struct log_layout *layout, const struct csv_row *row,
		     enum log_column column)
{
	int place = layout->places[column];

	return place >= 0 && (size_t)place < row->count ? row->cells[place] : "";
}

static enum log_column time_column(const struct log_layout *layout)
{
	return layout->places[COLUMN_FRAME_TIME] >= 0 ? COLUMN_FRAME_TIME : COLUMN_BETWEEN_PRESENTS;
}

bool log_row_is_heading(const struct log_layout *layout, const struct csv_row *row)
{
	const char *const *known = names[time_column(layout)];
	const char *cell = log_cell(layout, row, time_column(layout));

	return is_named(cell, known[0]) || (known[1] && is_named(cell, known[1]));
}

static int refuse_twins(const struct lines *lines, const struct csv_row *row,
			const struct log_layout *layout, struct client_error *error)
{
	for (enum log_column column = 0; column <= COLUMN_BETWEEN_PRESENTS; column++) {
		int place = layout->places[column];

		for (size_t i = 0; place >= 0 && i < ARRAY_SIZE(*names); i++)
			if (names[column][i] && is_named(row->cells[place], names[column][i]) &&
			    find_cell(row, names[column][i], (size_t)place + 1) >= 0)
				return client_fail(error, -EBADMSG,
						   "%s:%" PRIu64 ": two columns are named '%.40s': "
						   "remove or rename one",
						   lines->path, lines->number, row->cells[place]);
	}
	return 0;
}

/* What the lines above the heading can say. */
struct preamble {
	char separator;
	int gpu_place; /* in the next line, or -1 */
	const char *advice;
};

static void read_preamble(const struct csv_row *row, char separator, struct preamble *preamble,
			  struct log_layout *layout)
{
	if (preamble->gpu_place >= 0 && separator == preamble->separator &&
	    row->count > (size_t)preamble->gpu_place && *row->cells[0]) {
		text_copy(layout->gpu, sizeof(layout->gpu), row->cells[preamble->gpu_place]);
		preamble->gpu_place = -1;
	}
	if (find_cell(row, "os", 0) >= 0 && find_cell(row, "kernel", 0) >= 0) {
		preamble->separator = separator;
		preamble->gpu_place = find_cell(row, "gpu", 0);
	}
	if (find_cell(row, "averagefps", 0) >= 0)
		preamble->advice = "is a summary, with no frames: use the log beside it";
	else if (find_cell(row, "fps", 0) >= 0 || find_cell(row, "processid", 0) >= 0)
		preamble->advice = "has no column of frame times: frametime, FrameTime, "
				   "MsBetweenAppStart or MsBetweenPresents";
}

static int find_heading(struct lines *lines, struct csv_row *row, struct log_layout *layout,
			struct client_error *error)
{
	struct preamble preamble = {
		.gpu_place = -1,
		.advice = "is not a gpad recording, nor a MangoHud or PresentMon log: its first "
			  "100 lines have no heading of theirs",
	};
	int r;

	while ((r = lines_next(lines, error)) > 0 && lines->number <= HEADING_LINES_MAX) {
		for (const char *separator = SEPARATORS; *separator; separator++) {
			if (!csv_split(lines, *separator, row))
				continue;
			if (place_columns(row, layout)) {
				layout->separator = *separator;
				layout->heading_line = lines->number;
				return refuse_twins(lines, row, layout, error);
			}
			read_preamble(row, *separator, &preamble, layout);
		}
	}
	return r < 0 ? r : client_fail(error, -EBADMSG, "%s %s", lines->path, preamble.advice);
}

static int go_to_heading(struct lines *lines, const struct log_layout *layout,
			 struct client_error *error)
{
	int r = 1;

	lines_rewind(lines);
	while (r > 0 && lines->number < layout->heading_line)
		r = lines_next(lines, error);
	return MIN(r, 0);
}

/* Both tools write points. Only a spreadsheet writes commas, and then other separators. */
static int find_decimal_mark(struct lines *lines, struct csv_row *row, struct log_layout *layout,
			     struct client_error *error)
{
	size_t points = 0, commas = 0;
	uint64_t unclear_line = 0;
	char unclear[48];
	int r = 0;

	for (int i = 0; i < SAMPLE_ROWS && (r = csv_next(lines, layout->separator, row, error)) > 0;
	     i++) {
		for (enum log_column column = 0; column < NUMBER_COLUMNS; column++) {
			const char *cell = log_cell(layout, row, column);
			char mark = csv_decimal_mark(cell);

			if (isnan(csv_number(cell, mark ? mark : '.')))
				continue;
			points += mark == '.';
			commas += mark == ',';
			if (!mark && !unclear_line && strchr(cell, ',')) {
				unclear_line = lines->number;
				text_copy(unclear, sizeof(unclear), cell);
			}
		}
	}
	layout->decimal_mark = commas > points || (!points && unclear_line) ? ',' : '.';
	if (r >= 0 && !points && !commas && unclear_line && layout->separator != ';')
		return client_fail(error, -EBADMSG,
				   "%s:%" PRIu64 ": the comma in '%s' could mark decimals or "
				   "thousands: save the numbers with a point and no grouping",
				   lines->path, unclear_line, unclear);
	return MIN(r, 0);
}

/* MangoHud has written both microseconds and milliseconds. The rate beside them tells which. */
static int find_unit(struct lines *lines, struct csv_row *row, struct log_layout *layout,
		     struct client_error *error)
{
	size_t in_ms = 0, in_us = 0, neither = 0;
	int r = 0;

	for (int i = 0; i < SAMPLE_ROWS && (r = csv_next(lines, layout->separator, row, error)) > 0;
	     i++) {
		double second =
			csv_number(log_cell(layout, row, COLUMN_FPS), layout->decimal_mark) *
			csv_number(log_cell(layout, row, COLUMN_FRAME_TIME), layout->decimal_mark);

		if (second > 0)
			++*(fabs(log10(second) - 3) < 1.5   ? &in_ms
			    : fabs(log10(second) - 6) < 1.5 ? &in_us
							    : &neither);
	}
	layout->frame_time_ns = in_us > in_ms ? NS_PER_US : NS_PER_MS;
	if (r >= 0 && neither > in_ms + in_us)
		return client_fail(
			error, -EBADMSG,
			"%s: by its fps column, frametime is neither in milliseconds nor "
			"in microseconds",
			lines->path);
	return MIN(r, 0);
}

int log_layout_find(struct lines *lines, struct csv_row *row, struct log_layout *ret,
		    struct client_error *error)
{
	int r;

	*ret = (struct log_layout){ .frame_time_ns = NS_PER_MS };
	r = find_heading(lines, row, ret, error);
	if (r >= 0)
		r = find_decimal_mark(lines, row, ret, error);
	if (r >= 0 && ret->is_mangohud && (r = go_to_heading(lines, ret, error)) >= 0)
		r = find_unit(lines, row, ret, error);
	return r < 0 ? r : go_to_heading(lines, ret, error);
}
