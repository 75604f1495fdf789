/* gpastat's tables: the columns that each has, those that are chosen, and the one to sort by. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "cli/print/format.h"

#define COLUMNS_MAX 64

enum table_id {
	TABLE_GPUS,
	TABLE_HOST,
	TABLE_BATTERIES,
	TABLE_RAPL,
	TABLE_PROCESSES,
	TABLE_GROUPS,
	TABLE_IOCTLS,
	TABLE_GL,
	TABLE_JOBS,
	TABLE_HISTORY,
	TABLES
};

enum column_kind {
	COLUMN_METRIC,
	COLUMN_NUMBER, /* an id, which sorts upwards */
	COLUMN_TEXT,
	COLUMN_TIME,
};

struct column {
	char key[48]; /* in the row; a dot leads into an object */
	char heading[48];
	enum column_kind kind;
	enum metric_unit unit;
	struct cell (*format)(double value); /* NULL: format it by its unit */
	const char *help;
	bool is_asked_for; /* the user named it, so it is never dropped or cut */
	bool starts_block; /* the usual columns are too many for one line, and break here */
};

struct table {
	const char *name;
	struct column columns[COLUMNS_MAX];
	size_t count;
	const struct column *chosen[COLUMNS_MAX];
	size_t chosen_count;
	const struct column *sort; /* NULL: as the daemon lists them */
	bool descending;
	bool shown;
};

struct grouping {
	const char *name, *key, *heading;
};

/* The last entry has no name. */
extern const struct grouping groupings[];

/* Chooses the default columns. The grouping, or NULL, is for TABLE_GROUPS and TABLE_HISTORY. */
void table_init(struct table *table, enum table_id id, const struct grouping *grouping);

/* Finds a column by heading or key, ignoring case. The key's unit may be left out. */
const struct column *table_find_column(const struct table *table, const char *name);

/* Adds it to the chosen ones, unless it is among them. */
void table_choose(struct table *table, const struct column *column);

/* The same, for one that the user has named. */
void table_ask_for(struct table *table, const struct column *column);

/* Keeps only the chosen columns that the user has named. */
void table_drop_defaults(struct table *table);

/* Sorts metrics in descending order, and ids and text in ascending order. */
void table_sort_by(struct table *table, const struct column *column);

/* Formats one cell for a terminal. */
struct cell column_format(const struct column *column, const json_t *row);

static inline bool column_is_numeric(const struct column *column)
{
	return column->kind == COLUMN_METRIC || column->kind == COLUMN_NUMBER;
}
