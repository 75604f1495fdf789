#include "daemon/history-db.h"

#include <endian.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/text.h"

#define APPLICATION_ID 1735418212 /* "gpad" */
#define PAGE_BYTES 4096
#define KIB UINT64_C(1024)
/* A transaction ends at half of this, since one entry's change can take up to 32 pages more. */
#define JOURNAL_MIN_BYTES (256 * KIB)
#define JOURNAL_MAX_BYTES (4096 * KIB)
#define SPARE_MAX_BYTES (1024 * KIB)
#define ENTRY_MAX_BYTES (2 * KIB)
#define DEADLINE_CHECK_STEPS 2000

#define QUOTE(number) #number
#define NUMBER(macro) QUOTE(macro)

/* clang-format off */
static const char settings[] =
	"PRAGMA page_size = " NUMBER(PAGE_BYTES) "; PRAGMA cache_size = 48;"
	"PRAGMA temp_store = MEMORY; PRAGMA secure_delete = OFF; PRAGMA cell_size_check = ON;"
	"PRAGMA trusted_schema = OFF; PRAGMA synchronous = FULL;";

/* Whole numbers in a REAL column take as little room as integers, and their sums never overflow. */
static const char schema[] =
	"PRAGMA auto_vacuum = INCREMENTAL; BEGIN;"
	"PRAGMA application_id = " NUMBER(APPLICATION_ID) ";"
	"PRAGMA user_version = " NUMBER(HISTORY_FORMAT) ";"
	"CREATE TABLE steps (id INTEGER PRIMARY KEY, length_s INTEGER, time_s INTEGER,"
	" first_ms INTEGER, last_ms INTEGER, UNIQUE (length_s, time_s));"
	"CREATE TABLE entries (length_s INTEGER, time_s INTEGER, kind INTEGER, uid INTEGER,"
	" subject INTEGER, gpu TEXT, seen_ms REAL, sum REAL, energy_mj REAL, peak REAL,"
	" PRIMARY KEY (length_s, time_s, kind, uid, subject, gpu)) WITHOUT ROWID;"
	"CREATE TABLE subjects (uid INTEGER, subject INTEGER, entry_count INTEGER, name TEXT,"
	" user TEXT, command TEXT, unit TEXT, container TEXT, pod TEXT,"
	" PRIMARY KEY (uid, subject)) WITHOUT ROWID;"
	"CREATE TRIGGER entry_added AFTER INSERT ON entries BEGIN"
	" UPDATE subjects SET entry_count = entry_count + 1"
	" WHERE uid = new.uid AND subject = new.subject; END;"
	"CREATE TRIGGER entry_removed AFTER DELETE ON entries BEGIN"
	" UPDATE subjects SET entry_count = entry_count - 1"
	" WHERE uid = old.uid AND subject = old.subject;"
	" DELETE FROM subjects WHERE uid = old.uid AND subject = old.subject AND entry_count <= 0;"
	" END;"
	"COMMIT;";

enum statement {
	ADD_STEP, ADD_SUBJECT, ADD_ENTRY, REMOVE_STEP, REMOVE_ENTRY, NEXT_STEP, OLDEST_STEP,
	READ_STEP, READ_SURPLUS, EXTENT, SCAN, DESCRIBE, STATEMENTS
};

/* Parameters 1 and 2 are a step or a range, and 3 to 6 the rest of a key. */
#define IN_STEP "length_s = ?1 AND time_s = ?2"
#define IN_RANGE "last_ms >= ?1 AND first_ms < ?2"
#define ENTRY "time_s, kind, uid, subject, gpu, seen_ms, sum, energy_mj, peak"
#define ENTRY_COLUMNS 9
#define TEXTS "name, user, command, unit, container, pod"
#define DESCRIBED "SELECT " ENTRY ", " TEXTS " FROM entries LEFT JOIN subjects USING (uid, subject)"
#define NEWER(column) column " = coalesce(excluded." column ", " column ")"
#define ADDED(column) \
	column " = coalesce(" column " + excluded." column ", " column ", excluded." column ")"

/* None of them sorts more than one step's entries, so none needs a temporary file. */
static const char *const statements[STATEMENTS] = {
	[ADD_STEP] = "INSERT INTO steps VALUES (NULL, ?1, ?2, ?3, ?4) ON CONFLICT (length_s, time_s)"
		" DO UPDATE SET first_ms = min(first_ms, ?3), last_ms = max(last_ms, ?4)",
	[ADD_SUBJECT] = "INSERT INTO subjects VALUES (?4, ?5, 0, ?7, ?8, ?9, ?10, ?11, ?12)"
		" ON CONFLICT (uid, subject) DO UPDATE SET " NEWER("name") "," NEWER("user") ","
		NEWER("command") "," NEWER("unit") "," NEWER("container") "," NEWER("pod"),
	[ADD_ENTRY] = "INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"
		" ON CONFLICT (length_s, time_s, kind, uid, subject, gpu) DO UPDATE SET "
		ADDED("seen_ms") "," ADDED("sum") "," ADDED("energy_mj") ","
		"peak = coalesce(max(peak, ?10), peak, ?10)",
	[REMOVE_STEP] = "DELETE FROM steps WHERE " IN_STEP,
	[REMOVE_ENTRY] = "DELETE FROM entries WHERE " IN_STEP
		" AND kind = ?3 AND uid = ?4 AND subject = ?5 AND gpu = ?6",
	[NEXT_STEP] = "SELECT id, length_s, time_s, first_ms, last_ms, 1 FROM steps WHERE id > ?1"
		" ORDER BY id LIMIT 1",
	[OLDEST_STEP] = "SELECT id, length_s, time_s, first_ms, last_ms, total FROM steps JOIN"
		" (SELECT min(id) AS id, count(*) AS total FROM steps WHERE length_s = ?1) USING (id)",
	[READ_STEP] = DESCRIBED " WHERE " IN_STEP " ORDER BY kind, uid, subject, gpu"
		" LIMIT ?4 OFFSET ?3",
	[READ_SURPLUS] = DESCRIBED " WHERE " IN_STEP " AND subject != 0 AND (kind, uid) ="
		" (SELECT kind, uid FROM entries WHERE " IN_STEP " AND kind > ?4 AND subject != 0"
		" GROUP BY kind, uid HAVING count(*) > ?3 LIMIT 1)"
		" ORDER BY coalesce(sum, 0) DESC, peak DESC, seen_ms DESC LIMIT -1 OFFSET ?3",
	[EXTENT] = "SELECT min(first_ms), max(last_ms), max(length_s) FROM steps WHERE " IN_RANGE,
	[SCAN] = "SELECT " ENTRY ", first_ms, last_ms FROM steps CROSS JOIN entries"
		" USING (length_s, time_s) WHERE " IN_RANGE " AND kind = ?3",
	[DESCRIBE] = "SELECT " TEXTS " FROM subjects WHERE uid = ?1 AND subject = ?2",
};
/* clang-format on */

struct history_db {
	sqlite3 *sql;
	sqlite3_stmt *prepared[STATEMENTS];
	uint64_t journal_bytes; /* 0 in memory */
	int64_t pages_max, spare_pages;
	uint64_t commit_count;
	bool holds_commits;
};

DEFINE_CLEANUP(struct history_db *, history_db_close)
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_finalize)
DEFINE_CLEANUP(sqlite3_stmt *, sqlite3_reset)

#define _cleanup_reset_ _cleanup_(sqlite3_resetp)

/* 1 for a row, 0 for success, or a negative errno. */
static int outcome(sqlite3 *sql, int code)
{
	switch (code) {
	case SQLITE_ROW:
		return 1;
	case SQLITE_OK:
	case SQLITE_DONE:
		return 0;
	case SQLITE_CORRUPT:
	case SQLITE_NOTADB:
	case SQLITE_CONSTRAINT:
	case SQLITE_ERROR: /* the statements are sound, so a table is not as it should be */
		return -EBADMSG;
	case SQLITE_FULL:
		return -ENOSPC;
	case SQLITE_BUSY:
		return -EBUSY;
	case SQLITE_INTERRUPT:
		return -ETIMEDOUT;
	case SQLITE_NOMEM:
		return -ENOMEM;
	case SQLITE_READONLY:
		return -EACCES;
	default:
		return sqlite3_system_errno(sql) > 0 ? -sqlite3_system_errno(sql) : -EIO;
	}
}

static int execute(struct history_db *db, const char *text)
{
	return outcome(db->sql, sqlite3_exec(db->sql, text, NULL, NULL, NULL));
}

static int next_row(sqlite3_stmt *statement)
{
	return outcome(sqlite3_db_handle(statement), sqlite3_step(statement));
}

static int read_number(struct history_db *db, const char *text, int64_t *ret)
{
	_cleanup_(sqlite3_finalizep) sqlite3_stmt *statement = NULL;
	int r = outcome(db->sql, sqlite3_prepare_v2(db->sql, text, -1, &statement, NULL));

	if (r >= 0)
		r = next_row(statement);
	*ret = r > 0 ? sqlite3_column_int64(statement, 0) : 0;
	return MIN(r, 0);
}

/* Gives the statement with its first two parameters bound. */
static int prepare(struct history_db *db, enum statement which, int64_t first, int64_t second,
		   sqlite3_stmt **ret)
{
	sqlite3_stmt **statement = &db->prepared[which];
	int code = *statement ? SQLITE_OK
			      : sqlite3_prepare_v2(db->sql, statements[which], -1, statement, NULL);

	if (code != SQLITE_OK)
		return outcome(db->sql, code);
	sqlite3_bind_int64(*statement, 1, first);
	sqlite3_bind_int64(*statement, 2, second);
	*ret = *statement;
	return 0;
}

uint32_t history_db_format(int fd)
{
	struct {
		char magic[16], unused[44];
		uint32_t user_version, incremental_vacuum, application_id;
	} header;

	return pread(fd, &header, sizeof(header), 0) == sizeof(header) &&
			       memcmp(header.magic, "SQLite format 3", sizeof(header.magic)) == 0 &&
			       be32toh(header.application_id) == APPLICATION_ID
		       ? be32toh(header.user_version)
		       : 0;
}

static int count_pages(struct history_db *db, int64_t *ret_all, int64_t *ret_used)
{
	int64_t unused = 0;
	int r = read_number(db, "PRAGMA page_count", ret_all);

	if (r >= 0)
		r = read_number(db, "PRAGMA freelist_count", &unused);
	*ret_used = *ret_all - unused;
	return r;
}

static int set_limits(struct history_db *db, uint64_t bytes)
{
	const int64_t elbow_pages = 8;
	int64_t all, used;
	char pragma[64];
	int r = count_pages(db, &all, &used);

	db->pages_max = (int64_t)(bytes / PAGE_BYTES);
	db->spare_pages = (int64_t)(MIN(bytes / 8, SPARE_MAX_BYTES) / PAGE_BYTES);
	/* Once the limit has been lowered, it takes a little room to make room. */
	snprintf(pragma, sizeof(pragma), "PRAGMA max_page_count = %" PRId64,
		 MAX(db->pages_max, used + elbow_pages));
	return r < 0 ? r : execute(db, pragma);
}

static int ensure_schema(struct history_db *db)
{
	int64_t tables, application = 0, format = 0;
	int r = read_number(db, "SELECT count(*) FROM sqlite_master", &tables);

	if (r >= 0 && tables == 0)
		return execute(db, schema);
	if (r >= 0)
		r = read_number(db, "PRAGMA application_id", &application);
	if (r >= 0)
		r = read_number(db, "PRAGMA user_version", &format);
	return r >= 0 && (application != APPLICATION_ID || format != HISTORY_FORMAT) ? -EBADMSG : r;
}

static int connect_to(const char *path, int flags, const char *first, struct history_db **ret)
{
	_cleanup_(history_db_closep) struct history_db *db = calloc(1, sizeof(*db));
	int r;

	if (!db)
		return -ENOMEM;
	r = sqlite3_open_v2(path, &db->sql, flags | SQLITE_OPEN_NOMUTEX, NULL);
	r = outcome(db->sql, r);
	if (r >= 0)
		r = execute(db, first);
	if (r >= 0)
		r = execute(db, settings);
	if (r >= 0)
		*ret = take_ptr(db);
	return r;
}

int history_db_open(const char *path, uint64_t size_max_bytes, struct history_db **ret)
{
	_cleanup_(history_db_closep) struct history_db *db = NULL;
	int r = connect_to(path ? path : ":memory:", SQLITE_OPEN_READWRITE,
			   "PRAGMA busy_timeout = 1000", &db);

	if (r < 0)
		return r;
	if (path)
		db->journal_bytes =
			MIN(MAX(size_max_bytes / 16, JOURNAL_MIN_BYTES), JOURNAL_MAX_BYTES);
	r = ensure_schema(db);
	if (r >= 0)
		r = set_limits(db, size_max_bytes - db->journal_bytes);
	if (r >= 0)
		*ret = take_ptr(db);
	return r;
}

/* With that pragma, SQLite accepts a file that is shorter than its header says. */
int history_db_open_damaged(const char *path, struct history_db **ret)
{
	return connect_to(path, SQLITE_OPEN_READONLY, "PRAGMA writable_schema = ON", ret);
}

void history_db_close(struct history_db *db)
{
	if (!db)
		return;
	for (size_t i = 0; i < STATEMENTS; i++)
		sqlite3_finalize(db->prepared[i]);
	sqlite3_close(db->sql);
	free(db);
}

static int is_late(void *deadline_ns)
{
	return monotonic_ns() >= *(history_deadline *)deadline_ns;
}

void history_db_set_deadline(struct history_db *db, history_deadline *deadline_ns)
{
	sqlite3_progress_handler(db->sql, DEADLINE_CHECK_STEPS, deadline_ns ? is_late : NULL,
				 (void *)deadline_ns);
}

int history_db_check(struct history_db *db)
{
	_cleanup_(sqlite3_finalizep) sqlite3_stmt *statement = NULL;
	int r = outcome(db->sql,
			sqlite3_prepare_v2(db->sql, "PRAGMA quick_check(1)", -1, &statement, NULL));

	if (r >= 0)
		r = next_row(statement);
	if (r <= 0)
		return r;
	return sqlite3_stricmp((const char *)sqlite3_column_text(statement, 0), "ok") ? -EBADMSG
										      : 0;
}

int history_db_begin(struct history_db *db)
{
	return history_db_is_committed(db) ? execute(db, "BEGIN IMMEDIATE") : 0;
}

int history_db_end(struct history_db *db, int result)
{
	int r = result;

	if (history_db_is_committed(db) ||
	    (r >= 0 && db->holds_commits && !history_db_journal_is_full(db)))
		return r;
	if (r >= 0)
		r = execute(db, "COMMIT");
	if (!history_db_is_committed(db))
		execute(db, "ROLLBACK");
	db->commit_count += r >= 0;
	return r < 0 ? r : result;
}

void history_db_hold_commits(struct history_db *db)
{
	db->holds_commits = true;
}

int history_db_release_commits(struct history_db *db, int result)
{
	db->holds_commits = false;
	return history_db_end(db, result);
}

uint64_t history_db_commit_count(const struct history_db *db)
{
	return db->commit_count;
}

bool history_db_is_committed(const struct history_db *db)
{
	return sqlite3_get_autocommit(db->sql);
}

bool history_db_journal_is_full(struct history_db *db)
{
	sqlite3_file *journal = NULL;
	sqlite3_int64 bytes = 0;

	if (db->journal_bytes)
		sqlite3_file_control(db->sql, "main", SQLITE_FCNTL_JOURNAL_POINTER, &journal);
	if (journal && journal->pMethods)
		journal->pMethods->xFileSize(journal, &bytes);
	return (uint64_t)bytes > db->journal_bytes / 2;
}

size_t history_db_chunk_size(const struct history_db *db)
{
	return (size_t)db->spare_pages * PAGE_BYTES / ENTRY_MAX_BYTES;
}

int history_db_is_crowded(struct history_db *db, bool strictly)
{
	int64_t all, used;
	int r = count_pages(db, &all, &used);

	return r < 0 ? r : used + db->spare_pages > MAX(db->pages_max, strictly ? 0 : all);
}

int history_db_shrink(struct history_db *db)
{
	int64_t before, all, used;
	int r = count_pages(db, &before, &used);

	if (r < 0 || before <= db->pages_max)
		return r;
	r = history_db_begin(db);
	for (all = before; r >= 0 && all > db->pages_max && !history_db_journal_is_full(db); all--)
		r = execute(db, "PRAGMA incremental_vacuum(1)");
	r = history_db_end(db, r);
	if (r >= 0)
		r = count_pages(db, &all, &used);
	return r < 0 ? r : all < before;
}

static int64_t stored_uid(uid_t uid)
{
	return uid == UID_UNKNOWN ? -1 : (int64_t)uid;
}

static int prepare_for_key(struct history_db *db, enum statement which,
			   const struct history_step *step, const struct history_key *key,
			   sqlite3_stmt **ret)
{
	int r = prepare(db, which, step->length_s, step->time_s, ret);

	if (r < 0)
		return r;
	sqlite3_bind_int(*ret, 3, (int)key->kind);
	sqlite3_bind_int64(*ret, 4, stored_uid(key->uid));
	sqlite3_bind_int64(*ret, 5, key->subject);
	sqlite3_bind_text(*ret, 6, key->gpu, -1, SQLITE_STATIC);
	return 0;
}

static int prepare_for_step(struct history_db *db, enum statement which,
			    const struct history_step *step, int64_t third, int64_t fourth,
			    sqlite3_stmt **ret)
{
	int r = prepare(db, which, step->length_s, step->time_s, ret);

	if (r < 0)
		return r;
	sqlite3_bind_int64(*ret, 3, third);
	sqlite3_bind_int64(*ret, 4, fourth);
	return 0;
}

int history_db_add_step(struct history_db *db, const struct history_step *step)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare_for_step(db, ADD_STEP, step, step->first_ms, step->last_ms, &statement);

	return r < 0 ? r : next_row(statement);
}

int history_db_add_entry(struct history_db *db, const struct history_step *step,
			 const struct history_entry *entry)
{
	_cleanup_reset_ sqlite3_stmt *subject = NULL, *statement = NULL;
	const struct history_figures *figures = &entry->figures;
	int r = prepare_for_key(db, ADD_SUBJECT, step, &entry->key, &subject);

	if (r >= 0)
		r = prepare_for_key(db, ADD_ENTRY, step, &entry->key, &statement);
	if (r < 0)
		return r;
	for (int i = 0; i < HISTORY_TEXTS; i++)
		sqlite3_bind_text(subject, 7 + i, entry->texts[i], -1, SQLITE_STATIC);
	/* SQLite stores NAN as NULL. The sum is scaled along, which keeps a mean as it was. */
	sqlite3_bind_double(statement, 7, round(figures->seen_ms));
	sqlite3_bind_double(
		statement, 8,
		round(figures->sum *
		      (figures->seen_ms > 0 ? round(figures->seen_ms) / figures->seen_ms : 1)));
	sqlite3_bind_double(statement, 9, round(figures->energy_mj));
	sqlite3_bind_double(statement, 10, figures->peak);
	r = next_row(subject);
	return r < 0 ? r : next_row(statement);
}

int history_db_remove_step(struct history_db *db, const struct history_step *step)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare(db, REMOVE_STEP, step->length_s, step->time_s, &statement);

	if (r >= 0)
		r = next_row(statement);
	/* A row that is read but cannot be found again would be moved for ever. */
	return r >= 0 && sqlite3_changes(db->sql) != 1 ? -EBADMSG : r;
}

int history_db_remove_entry(struct history_db *db, const struct history_step *step,
			    const struct history_key *key)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare_for_key(db, REMOVE_ENTRY, step, key, &statement);

	if (r >= 0)
		r = next_row(statement);
	return r >= 0 && sqlite3_changes(db->sql) != 1 ? -EBADMSG : r;
}

/* SQLite has no checksums, so a damaged file can hold any number. */
static int64_t column_time(sqlite3_stmt *statement, int column)
{
	int64_t time = sqlite3_column_int64(statement, column);

	return MIN(MAX(time, 0), HISTORY_TIME_MAX_MS);
}

static double column_figure(sqlite3_stmt *statement, int column)
{
	return sqlite3_column_type(statement, column) == SQLITE_NULL
		       ? NAN
		       : sqlite3_column_double(statement, column);
}

static int find_step(struct history_db *db, enum statement which, int64_t parameter,
		     struct history_step *ret)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare(db, which, parameter, 0, &statement);

	if (r >= 0)
		r = next_row(statement);
	if (r <= 0)
		return r;
	*ret = (struct history_step){ sqlite3_column_int64(statement, 0), column_time(statement, 1),
				      column_time(statement, 2), column_time(statement, 3),
				      column_time(statement, 4) };
	return sqlite3_column_int(statement, 5);
}

int history_db_next_step(struct history_db *db, int64_t after_id, struct history_step *ret)
{
	int r = find_step(db, NEXT_STEP, after_id, ret);

	return r > 0 && ret->id <= after_id ? -EBADMSG : r;
}

int history_db_oldest_step(struct history_db *db, int64_t length_s, struct history_step *ret)
{
	return find_step(db, OLDEST_STEP, length_s, ret);
}

static void read_entry(sqlite3_stmt *statement, struct history_entry *ret)
{
	const char *gpu = (const char *)sqlite3_column_text(statement, 4);

	ret->key.time_s = column_time(statement, 0);
	ret->key.kind = (enum history_kind)sqlite3_column_int(statement, 1);
	ret->key.uid = (uid_t)sqlite3_column_int64(statement, 2);
	ret->key.subject = sqlite3_column_int64(statement, 3);
	text_copy(ret->key.gpu, sizeof(ret->key.gpu), gpu ? gpu : "");
	ret->figures.seen_ms = sqlite3_column_double(statement, 5);
	ret->figures.sum = column_figure(statement, 6);
	ret->figures.energy_mj = column_figure(statement, 7);
	ret->figures.peak = column_figure(statement, 8);
}

static void read_texts(sqlite3_stmt *statement, int first_column, struct history_entry *entry)
{
	for (enum history_text text = 0; text < HISTORY_TEXTS; text++)
		history_entry_set_text(
			entry, text,
			(const char *)sqlite3_column_text(statement, first_column + (int)text));
}

static int read_entries(struct history_db *db, enum statement which,
			const struct history_step *step, size_t third, size_t fourth,
			struct history_entries *entries)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare_for_step(db, which, step, (int64_t)third, (int64_t)fourth, &statement);

	while (r >= 0 && (r = next_row(statement)) > 0) {
		struct history_entry *entry =
			history_entries_append(entries, &(struct history_key){ 0 });

		if (!entry)
			return -ENOMEM;
		read_entry(statement, entry);
		read_texts(statement, ENTRY_COLUMNS, entry);
	}
	return r;
}

int history_db_read_step(struct history_db *db, const struct history_step *step, size_t offset,
			 size_t count, struct history_entries *entries)
{
	return read_entries(db, READ_STEP, step, offset, count, entries);
}

int history_db_read_surplus(struct history_db *db, const struct history_step *step, size_t keep,
			    struct history_entries *entries)
{
	return read_entries(db, READ_SURPLUS, step, keep, HISTORY_USER, entries);
}

int history_db_widen_extent(struct history_db *db, struct history_range range,
			    struct history_extent *extent)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare(db, EXTENT, range.since_ms, range.until_ms, &statement);

	if (r >= 0)
		r = next_row(statement);
	if (r <= 0 || sqlite3_column_type(statement, 0) == SQLITE_NULL)
		return MIN(r, 0);
	extent->first_ms = MIN(extent->first_ms, column_time(statement, 0));
	extent->last_ms = MAX(extent->last_ms, column_time(statement, 1));
	extent->longest_s = MAX(extent->longest_s, column_time(statement, 2));
	return 0;
}

int history_db_scan(struct history_db *db, struct history_range range, enum history_kind kind,
		    history_visit_fn *visit, void *userdata)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	struct history_entry entry = { 0 };
	int r = prepare(db, SCAN, range.since_ms, range.until_ms, &statement);

	if (r >= 0)
		sqlite3_bind_int(statement, 3, (int)kind);
	while (r >= 0 && (r = next_row(statement)) > 0) {
		read_entry(statement, &entry);
		entry.figures.first_ms = column_time(statement, ENTRY_COLUMNS);
		entry.figures.last_ms = column_time(statement, ENTRY_COLUMNS + 1);
		r = visit(&entry, userdata);
	}
	return r;
}

int history_db_describe(struct history_db *db, struct history_entry *entry)
{
	_cleanup_reset_ sqlite3_stmt *statement = NULL;
	int r = prepare(db, DESCRIBE, stored_uid(entry->key.uid), entry->key.subject, &statement);

	if (r >= 0)
		r = next_row(statement);
	if (r > 0)
		read_texts(statement, 0, entry);
	return MIN(r, 0);
}
