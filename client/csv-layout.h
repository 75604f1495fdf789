/* Works out which tool wrote a CSV log, where its columns are, and how its numbers are spelled. */
#pragma once

#include "client/csv.h"

enum log_column {
	COLUMN_FRAME_TIME, /* from one swap's return to the next */
	COLUMN_BETWEEN_PRESENTS,
	COLUMN_SWAP_TIME,
	COLUMN_FPS,
	COLUMN_ELAPSED,
	COLUMN_START_MS,
	COLUMN_START_S,
	FIRST_METRIC_COLUMN,
	COLUMN_CPU_LOAD = FIRST_METRIC_COLUMN,
	COLUMN_CPU_POWER,
	COLUMN_GPU_LOAD,
	COLUMN_GPU_TEMPERATURE,
	COLUMN_GPU_CLOCK,
	COLUMN_GPU_MEMORY_CLOCK,
	COLUMN_GPU_VRAM,
	COLUMN_GPU_POWER,
	NUMBER_COLUMNS,
	COLUMN_APPLICATION = NUMBER_COLUMNS,
	COLUMN_PID,
	COLUMN_SWAP_CHAIN,
	COLUMN_FRAME_TYPE,
	LOG_COLUMNS
};

struct log_layout {
	bool is_mangohud;
	char separator, decimal_mark;
	uint64_t heading_line;
	size_t cell_count;
	int places[LOG_COLUMNS]; /* -1 for one that is not there */
	double frame_time_ns;    /* the unit of the frame times */
	char gpu[128];           /* its name, or empty */
};

/* Leaves the lines at the heading. `row` is only room to work in. */
int log_layout_find(struct lines *lines, struct csv_row *row, struct log_layout *ret,
		    struct client_error *error);

/* Empty if the row or the log has no such column. */
const char *log_cell(const struct log_layout *layout, const struct csv_row *row,
		     enum log_column column);

bool log_row_is_heading(const struct log_layout *layout, const struct csv_row *row);
