/*
 * One SQLite database of history entries, in a file or in memory. Only this file knows the tables.
 * -EBADMSG: it is damaged. -ENOSPC: it or its disk is full. -ETIMEDOUT: the deadline has passed.
 */
#pragma once

#include <stdatomic.h>

#include "daemon/history-entry.h"

#define HISTORY_FORMAT 1
/* The year 5138. */
#define HISTORY_TIME_MAX_MS INT64_C(100000000000000)

struct history_db;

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

/* Another thread may lower it. */
typedef atomic_uint_least64_t history_deadline;

/* The format in a file's header, read without SQLite, which can write on opening. 0: not ours. */
uint32_t history_db_format(int fd);

/* A NULL path is for memory. `size_max_bytes` is for the file and its journal together. */
int history_db_open(const char *path, uint64_t size_max_bytes, struct history_db **ret);
/* Only to read what can still be read. */
int history_db_open_damaged(const char *path, struct history_db **ret);
void history_db_close(struct history_db *db);

/* It has to outlive its use. NULL: none. */
void history_db_set_deadline(struct history_db *db, history_deadline *deadline_ns);
int history_db_check(struct history_db *db);

int history_db_begin(struct history_db *db);
/* Commits, or rolls back if `result` is an error. */
int history_db_end(struct history_db *db, int result);
/*
 * Between these two, transactions are committed together, as many as the journal takes: that saves
 * syncs. An error undoes all that were held back. The second returns as history_db_end() does.
 */
void history_db_hold_commits(struct history_db *db);
int history_db_release_commits(struct history_db *db, int result);
uint64_t history_db_commit_count(const struct history_db *db);
bool history_db_is_committed(const struct history_db *db);
/* Whether the transaction has to end before the next entry is changed. */
bool history_db_journal_is_full(struct history_db *db);

/* How many entries are sure to fit while it is not crowded. */
size_t history_db_chunk_size(const struct history_db *db);
/* A file that is over its limit has room in all that it is, unless it is `strictly` held to it. */
int history_db_is_crowded(struct history_db *db, bool strictly);
/* Gives a little of an oversized file back. Returns 0 if there was no need. */
int history_db_shrink(struct history_db *db);

/* These two add to what is there. */
int history_db_add_step(struct history_db *db, const struct history_step *step);
int history_db_add_entry(struct history_db *db, const struct history_step *step,
			 const struct history_entry *entry);
int history_db_remove_step(struct history_db *db, const struct history_step *step);
int history_db_remove_entry(struct history_db *db, const struct history_step *step,
			    const struct history_key *key);

/* Returns 1, or 0 if there is none. */
int history_db_next_step(struct history_db *db, int64_t after_id, struct history_step *ret);
/* Returns how many steps have that length. */
int history_db_oldest_step(struct history_db *db, int64_t length_s, struct history_step *ret);

/* These two append entries with their texts. After an error, those before it are there. */
int history_db_read_step(struct history_db *db, const struct history_step *step, size_t offset,
			 size_t count, struct history_entries *entries);
/* Those beyond the `keep` largest, of the first kind and user that has more. */
int history_db_read_surplus(struct history_db *db, const struct history_step *step, size_t keep,
			    struct history_entries *entries);

int history_db_widen_extent(struct history_db *db, struct history_range range,
			    struct history_extent *extent);

/* Visits the entries of a kind, without their texts, in every step that reaches into the range. */
typedef int history_visit_fn(const struct history_entry *entry, void *userdata);
int history_db_scan(struct history_db *db, struct history_range range, enum history_kind kind,
		    history_visit_fn *visit, void *userdata);

/* Sets the texts that it has for the entry's subject. */
int history_db_describe(struct history_db *db, struct history_entry *entry);
