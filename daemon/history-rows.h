/* Reads and writes the steps and entries of a history database, with that database's errors. */
#pragma once

#include "daemon/history-db.h"
#include "daemon/history-entry.h"

/* The year 5138. */
#define HISTORY_TIME_MAX_MS INT64_C(100000000000000)

/* A stretch of time that has entries. Those that were added later have higher ids. */
struct history_step {
	int64_t id, length_s, time_s;
	int64_t first_ms, last_ms; /* of its samples */
};

struct history_range {
	int64_t since_ms, until_ms;
};

/* Of the steps in a range. Start with { INT64_MAX, 0, 0 }. */
struct history_extent {
	int64_t first_ms, last_ms, longest_s;
};

/* These two add to what is there. */
int history_rows_add_step(struct history_db *db, const struct history_step *step);
int history_rows_add_entry(struct history_db *db, const struct history_step *step,
			   const struct history_entry *entry);
int history_rows_remove_step(struct history_db *db, const struct history_step *step);
int history_rows_remove_entry(struct history_db *db, const struct history_step *step,
			      const struct history_key *key);

/* Returns 1, or 0 if there is none. */
int history_rows_next_step(struct history_db *db, int64_t after_id, struct history_step *ret);
/* Returns how many steps have that length. */
int history_rows_oldest_step(struct history_db *db, int64_t length_s, struct history_step *ret);

/* These two append entries with their texts. After an error, those before it are there. */
int history_rows_read_step(struct history_db *db, const struct history_step *step, size_t offset,
			   size_t count, struct history_entries *entries);
/* The smallest of the first kind and user that has more than history_own_entries_max(). */
int history_rows_read_surplus(struct history_db *db, const struct history_step *step,
			      struct history_entries *entries);

int history_rows_widen_extent(struct history_db *db, struct history_range range,
			      struct history_extent *extent);

/* Visits the entries of a kind, without their texts, in every step that reaches into the range. */
typedef int history_visit_fn(const struct history_entry *entry, void *userdata);
int history_rows_scan(struct history_db *const *dbs, size_t db_count, struct history_range range,
		      enum history_kind kind, history_visit_fn *visit, void *userdata);

/* Sets the texts that it has for the entry's subject. */
int history_rows_describe(struct history_db *db, struct history_entry *entry);
