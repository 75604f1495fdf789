#include "daemon/history-tiers.h"

#include "common/clock.h"
#include "common/macros.h"

#define _cleanup_entries_ _cleanup_(history_entries_done)

/*
 * A step's age is the number of steps that were added after it, so the wall clock has no say: set
 * to any year, it ages nothing.
 */
static const struct tier {
	int64_t length_s;
	int kept;
} tiers[] = {
	{ HISTORY_MINUTE_S, 2 * 24 * 60 },
	{ 900, 14 * 24 * 4 },
	{ 3600, 90 * 24 },
	{ 86400, INT32_MAX },
};

struct move {
	struct history_db *from, *to; /* without the first it copies, without the second it drops */
	struct history_step source, target;
	bool into_others;
};

static bool is_late(const struct history_work *work)
{
	return monotonic_ns() >= work->deadline_ns;
}

static int add_entry(const struct move *move, const struct history_entry *entry)
{
	struct history_entry others = { .key = entry->key, .figures = entry->figures };

	others.key.subject = HISTORY_OTHERS;
	others.texts[HISTORY_TEXT_USER] = entry->texts[HISTORY_TEXT_USER];
	return history_rows_add_entry(move->to, &move->target, move->into_others ? &others : entry);
}

/* One transaction. Returns how many it moved, which is at least one. */
static int move_some(const struct move *move, const struct history_entry *entries, size_t count)
{
	struct history_db *db = move->to ? move->to : move->from;
	int r = history_db_begin(db);
	size_t done = 0;

	if (r >= 0 && move->to)
		r = history_rows_add_step(db, &move->target);
	for (; r >= 0 && done < count && (done == 0 || !history_db_journal_is_full(db)); done++) {
		if (move->to)
			r = add_entry(move, &entries[done]);
		if (r >= 0 && move->from == db)
			r = history_rows_remove_entry(db, &move->source, &entries[done].key);
	}
	r = history_db_end(db, r);
	/* Memory lets go only of what is safe in the file. */
	for (size_t i = 0; r >= 0 && move->from && move->from != db && i < done; i++)
		r = history_rows_remove_entry(move->from, &move->source, &entries[i].key);
	return r < 0 ? r : (int)done;
}

/* However many processes a user starts, they take only so much room. */
static int fold(struct history_db *db, const struct history_step *step)
{
	const struct move move = { db, db, *step, *step, .into_others = true };

	for (;;) {
		_cleanup_entries_ struct history_entries surplus = { 0 };
		int r = history_rows_read_surplus(db, step, &surplus);

		if (r < 0 || surplus.count == 0)
			return r;
		r = move_some(&move, surplus.items, surplus.count);
		if (r < 0)
			return r;
	}
}

/* Moves a chunk of a step, and returns how many that were. With the last, the step goes too. */
static int move_chunk(const struct move *move, size_t chunk_size)
{
	_cleanup_entries_ struct history_entries chunk = { 0 };
	int r = history_rows_read_step(move->from, &move->source, 0, chunk_size, &chunk), moved = 0;

	if (r >= 0 && chunk.count > 0)
		r = moved = move_some(move, chunk.items, chunk.count);
	if (r < 0 || (size_t)moved < chunk.count)
		return r;
	if (move->to)
		r = fold(move->to, &move->target);
	if (r >= 0 && chunk.count < chunk_size)
		r = history_rows_remove_step(move->from, &move->source);
	return r < 0 ? r : moved;
}

/* Into the next tier, or from the last one into nothing. */
static int retire(const struct history_work *work, size_t tier, const struct history_step *step)
{
	struct move move = { .from = work->db, .source = *step, .target = *step };
	int r;

	if (tier + 1 < ARRAY_SIZE(tiers)) {
		move.to = work->db;
		move.target.length_s = tiers[tier + 1].length_s;
		move.target.time_s -= step->time_s % move.target.length_s;
	}
	r = move_chunk(&move, history_db_chunk_size(work->db));
	if (r > 0 && !move.to)
		*work->dropped_count += (uint64_t)r;
	return r;
}

/* Where room is short, the tier with most steps gives way. Returns 0 if nothing had to. */
static int age_once(const struct history_work *work, bool is_crowded)
{
	struct history_step oldest, chosen = { 0 };
	size_t tier = 0;
	int most = 0, r;

	for (size_t i = 0; i < ARRAY_SIZE(tiers); i++) {
		r = history_rows_oldest_step(work->db, tiers[i].length_s, &oldest);
		if (r < 0)
			return r;
		if (r > most && (is_crowded || r > tiers[i].kept)) {
			most = r;
			tier = i;
			chosen = oldest;
		}
	}
	r = most > 0 ? retire(work, tier, &chosen) : 0;
	return r < 0 ? r : most > 0;
}

static int make_room(const struct history_work *work)
{
	int r;

	while ((r = history_db_is_crowded(work->db, false)) > 0) {
		r = is_late(work) ? -EAGAIN : age_once(work, true);
		if (r <= 0)
			break;
	}
	return r;
}

int history_age(const struct history_work *work)
{
	int r;

	history_db_hold_commits(work->db);
	do {
		r = history_db_is_crowded(work->db, true);
		if (r >= 0)
			r = age_once(work, r > 0);
	} while (r > 0 && !is_late(work));
	r = history_db_release_commits(work->db, r);
	if (r == 0)
		while ((r = history_db_shrink(work->db)) > 0 && !is_late(work))
			;
	return r > 0 ? -EAGAIN : r;
}

/* Returns how many it added, of one step. */
static int add_chunk(const struct history_work *work, const struct history_step *step,
		     const struct history_entry *entries, size_t count)
{
	int r = make_room(work);

	return r < 0 ? r
		     : move_some(&(struct move){ .to = work->db, .target = *step }, entries, count);
}

void history_add_minutes(const struct history_work *work, const struct history_entries *entries)
{
	size_t chunk_size = history_db_chunk_size(work->db);

	for (size_t done = 0; done < entries->count;) {
		const struct history_entry *chunk = &entries->items[done];
		struct history_step step = { 0, HISTORY_MINUTE_S, chunk->key.time_s, INT64_MAX, 0 };
		size_t count = 0;
		int r;

		for (; count < MIN(chunk_size, entries->count - done) &&
		       chunk[count].key.time_s == step.time_s;
		     count++) {
			step.first_ms = MIN(step.first_ms, chunk[count].figures.first_ms);
			step.last_ms = MAX(step.last_ms, chunk[count].figures.last_ms);
		}
		r = add_chunk(work, &step, chunk, count);
		*work->dropped_count += r < 0 ? count : 0;
		done += r < 0 ? count : (size_t)r;
		fold(work->db, &step); /* if it fails, the next one makes up for it */
	}
}

int history_take_over(const struct history_work *work, struct history_db *from)
{
	struct move move = { .from = from, .to = work->db };
	int r;

	while ((r = history_rows_next_step(from, 0, &move.source)) > 0) {
		move.target = move.source;
		r = is_late(work) ? -EAGAIN : make_room(work);
		if (r >= 0)
			r = move_chunk(&move, history_db_chunk_size(work->db));
		if (r < 0)
			break;
	}
	return r;
}

static bool is_in_a_tier(const struct history_step *step)
{
	for (size_t i = 0; i < ARRAY_SIZE(tiers); i++)
		if (step->length_s == tiers[i].length_s)
			return true;
	return false;
}

/* Returns 0 at the end, or else 1. An error in reading is the damage, where a step ends. */
static int salvage_chunk(const struct history_work *work, struct history_db *from,
			 struct history_cursor *cursor)
{
	_cleanup_entries_ struct history_entries chunk = { 0 };
	struct history_step step;
	int r;

	if (history_rows_next_step(from, cursor->after_id, &step) <= 0)
		return 0;
	if (is_in_a_tier(&step))
		history_rows_read_step(from, &step, cursor->offset, history_db_chunk_size(work->db),
				       &chunk);
	if (chunk.count == 0) {
		*cursor = (struct history_cursor){ .after_id = step.id };
		return 1;
	}
	r = add_chunk(work, &step, chunk.items, chunk.count);
	if (r > 0)
		cursor->offset += (size_t)r;
	return MIN(r, 1);
}

/* The cursor follows only what has been committed, so that nothing is copied twice, or never. */
int history_salvage(const struct history_work *work, struct history_db *from,
		    struct history_cursor *cursor)
{
	struct history_cursor next = *cursor;
	int r;

	history_db_hold_commits(work->db);
	do {
		uint64_t commits = history_db_commit_count(work->db);
		struct history_cursor before = next;

		r = salvage_chunk(work, from, &next);
		if (history_db_commit_count(work->db) != commits)
			*cursor = history_db_is_committed(work->db) ? next : before;
	} while (r > 0 && !is_late(work));
	r = history_db_release_commits(work->db, r == -EAGAIN ? 1 : r);
	if (r >= 0)
		*cursor = next;
	return r > 0 ? -EAGAIN : r;
}
