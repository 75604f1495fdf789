/* What gpastat's files share: the request that the command line makes, and the views. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "cli/columns.h"
#include "cli/schedule.h"
#include "client/api.h"
#include "client/daemon.h"
#include "client/history.h"

#define GPASTAT_RUN (-1)

enum output {
	OUTPUT_TABLE,
	OUTPUT_JSON,
	OUTPUT_CSV,
	OUTPUT_TOP,
};

struct gpastat {
	enum output output;
	bool hitches, ioctls, gl;
	const char *since, *until; /* NULL: the present, and up to now */
	struct schedule schedule;
	char *url; /* NULL: the daemon on this machine */
	struct selection selection;
	const struct grouping *grouping; /* NULL: none */
	struct table tables[TABLES];
	bool chose_columns;

	struct daemon_address daemon;
	struct api_endpoint endpoint;
	struct client_error error;
	uint64_t reports, cursor;
	bool has_heading; /* of the hitches */
};

/* Returns GPASTAT_RUN, or an exit status. */
int gpastat_parse(struct gpastat *self, int argc, char **argv);

/* Finds the daemon, and starts one if need be. That is announced unless `quietly`. */
int gpastat_connect(struct gpastat *self, bool quietly);

/* The latest snapshot, narrowed down to the selection. */
int gpastat_fetch(struct gpastat *self, json_t **ret);

/* A table's rows, sorted. */
json_t *gpastat_rows(const struct gpastat *self, enum table_id id, const json_t *snapshot);

/* Why a table has no rows, or NULL if that is not worth a word. */
const char *gpastat_why_empty(const struct gpastat *self, enum table_id id, const json_t *snapshot);

void print_tables(const struct gpastat *self, const json_t *snapshot);
void print_csv(const struct gpastat *self, const json_t *snapshot);

/* A line for each source that is missing and could be had. */
void print_what_is_missing(const json_t *snapshot);

void print_hitch_heading(void);
void print_hitch(const json_t *hitch);

/* --since and --until, as they are meant at that time. Returns GPASTAT_RUN, or an exit status. */
int gpastat_parse_range(const struct gpastat *self, time_t now, struct history_question *ret);
int report_history(struct gpastat *self);

/* The full-screen view. Returns an exit status. */
int run_top(struct gpastat *self);

void sleep_until(uint64_t time_ns);
