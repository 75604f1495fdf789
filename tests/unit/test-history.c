/* The history from samples to answers, on a made-up store whose time is passed in. */
#include <limits.h>
#include <signal.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "common/text.h"
#include "daemon/history-archive.h"
#include "daemon/history-sample.h"
#include "tests/unit/unit.h"

#define MIB (UINT64_C(1) << 20)
#define MINUTE_MS INT64_C(60000)
#define HOUR_MS (60 * MINUTE_MS)
#define DAY_MS (1440 * MINUTE_MS)
#define START_MS (20000 * DAY_MS)
#define GPU "0000:03:00.0"
#define LASTING_PID INT32_MAX

static struct store *store;
static struct history_sampler sampler;
static struct history_archive archive;
static struct history_answer answer;
static char directory[PATH_MAX], file[PATH_MAX + 16];
static int64_t wall_ms;
static uint64_t most_bytes;

static uint64_t size_of(const char *name)
{
	struct stat st;

	return fstatat(scratch.fd, name, &st, 0) == 0 ? (uint64_t)st.st_size : 0;
}

/* SQLite syncs when the file and its journal are at their largest. The tests need no real sync. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int fdatasync(int fd)
{
	uint64_t bytes = size_of(HISTORY_FILE) + size_of(HISTORY_FILE "-journal");

	most_bytes = MAX(most_bytes, bytes);
	return 0;
}

static double *gpu_values(void)
{
	return store->gpus[0].sample.values;
}

static void sample(int64_t ms)
{
	wall_ms += ms;
	store->sample++;
	store->sample_ns += MS(ms);
	store->gpus[0].sample.read_ns = store->sample_ns;
	history_sampler_add(&sampler, store, wall_ms);
}

static int setup(void **state)
{
	char link[64];

	assert_int_equal(scratch_setup(state), 0);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", scratch.fd);
	assert_non_null(realpath(link, directory));
	snprintf(file, sizeof(file), "%s/" HISTORY_FILE, directory);
	assert_int_equal(store_new(MINUTE_MS, 0, &store), 0);
	store->gpu_count = 1;
	store->sample_ns = NS_PER_S;
	store->gpus[0] = (struct gpu){ .info.id = GPU, .sample.state = GPU_ACTIVE };
	metrics_set_unknown(store->host.values, HOST_METRICS);
	metrics_set_unknown(gpu_values(), GPU_METRICS);
	sampler = (struct history_sampler){ 0 };
	wall_ms = START_MS;
	most_bytes = 0;
	sample(0);
	return history_archive_init(&archive, directory, 64 * MIB);
}

static int teardown(void **state)
{
	history_answer_done(&answer);
	history_archive_done(&archive);
	history_sampler_done(&sampler);
	store_free(store);
	return scratch_teardown(state);
}

static struct process *start(pid_t pid, uid_t uid, double percent, double bytes)
{
	struct process_info info = { .id = { pid, 1 }, .uid = uid, .name = "job" };
	struct process *process = store_add_process(store, &info, store->sample_ns);

	process->gpus = calloc(1, sizeof(*process->gpus));
	process->gpus[0] = (struct process_gpu){ .id = GPU, .values = { percent, bytes, 1 } };
	process->gpu_count = 1;
	return process;
}

static void end_those_of(uid_t uid)
{
	for (size_t i = 0; i < store->process_count; i++) {
		struct process *process = store->processes[i];

		if (process->info.uid == uid && process->info.id.pid != LASTING_PID) {
			process->gpu_count = 0;
			process->last_sample = store->sample;
		}
	}
	store_forget_expired(store, store->sample_ns + 2 * EXITED_RETENTION_NS);
}

static void hand_over(void)
{
	history_archive_add(&archive, &sampler.entries);
	history_entries_done(&sampler.entries);
}

static void write_all(void)
{
	hand_over();
	assert_int_equal(history_archive_write(&archive, UINT64_MAX, false), 0);
}

static void run_minutes(int count)
{
	for (int i = 1; i <= count; i++) {
		sample(MINUTE_MS);
		if (i % 100 == 0 || i == count)
			write_all();
	}
}

static struct history_query everything(enum history_kind kind)
{
	return (struct history_query){ .range = { 0, INT64_MAX },
				       .viewer.others = VISIBLE_DETAILS,
				       .kind = kind,
				       .limit = HISTORY_ROWS_MAX };
}

static void ask(struct history_query query)
{
	history_deadline never = UINT64_MAX;

	hand_over();
	history_answer_done(&answer);
	assert_int_equal(history_archive_answer(&archive, &query, &never, &answer), 0);
}

/* For a user or a process, the id is its number. */
static const struct history_figures *row(enum history_kind kind, int64_t id)
{
	for (const struct history_entry *e = answer.rows.items;
	     e < answer.rows.items + answer.rows.count; e++)
		if (e->key.kind == kind &&
		    (kind < HISTORY_USER ||
		     id == (kind == HISTORY_PROCESS ? history_subject_pid(e->key.subject)
						    : (int64_t)e->key.uid)))
			return &e->figures;
	return NULL;
}

#define assert_use(figures, gpu_s, joules) \
	do { \
		assert_non_null(figures); \
		assert_near((figures)->sum / 1e5, gpu_s, 0.01); \
		assert_near((figures)->energy_mj / 1e3, joules, 0.01); \
	} while (0)

static void assert_rows_add_up(void)
{
	struct history_figures sum = HISTORY_NO_FIGURES, *total = &answer.gpus.items[0].figures;

	for (size_t i = 0; i < answer.rows.count; i++)
		history_figures_add(&sum, &answer.rows.items[i].figures);
	assert_use(&sum, total->sum / 1e5, total->energy_mj / 1e3);
}

static int64_t sql_number(const char *text)
{
	sqlite3_stmt *statement;
	int64_t number;
	sqlite3 *sql;

	assert_int_equal(sqlite3_open_v2(file, &sql, SQLITE_OPEN_READONLY, NULL), SQLITE_OK);
	assert_int_equal(sqlite3_prepare_v2(sql, text, -1, &statement, NULL), SQLITE_OK);
	assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
	number = sqlite3_column_int64(statement, 0);
	sqlite3_finalize(statement);
	sqlite3_close(sql);
	return number;
}

static void assert_file_is_sound(void)
{
	assert_true(sql_number("SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
	assert_int_equal(
		sql_number("SELECT count(*) FROM subjects"),
		sql_number("SELECT count(*) FROM (SELECT DISTINCT uid, subject FROM entries)"));
}

static void load_gpu(double percent, double watts)
{
	gpu_values()[GPU_BUSY] = percent;
	gpu_values()[GPU_POWER] = watts;
}

static void energy_is_shared_by_busy_time(void **state)
{
	load_gpu(90, 200);
	start(10, 1000, 60, 5);
	start(11, 1001, 20, 7);
	start(12, 1001, NAN, 9);
	run_minutes(10);
	ask(everything(HISTORY_PROCESS));
	assert_use(&answer.gpus.items[0].figures, 540, 120000);
	assert_use(row(HISTORY_PROCESS, 10), 360, 72000);
	assert_use(row(HISTORY_PROCESS, 11), 120, 24000);
	assert_use(row(HISTORY_UNATTRIBUTED, 0), 60, 12000);
	assert_near(row(HISTORY_IDLE, 0)->energy_mj, 12000e3, 1);
	assert_unknown(row(HISTORY_PROCESS, 12)->sum);
	assert_unknown(row(HISTORY_PROCESS, 12)->energy_mj);
	assert_near(row(HISTORY_PROCESS, 12)->seen_ms, 10 * MINUTE_MS, 0);
	assert_near(row(HISTORY_PROCESS, 12)->peak, 9, 0);
}

static void busy_engines_side_by_side_get_no_more_than_was_measured(void **state)
{
	load_gpu(100, 100);
	start(10, 1000, 100, 5);
	start(11, 1000, 50, 7);
	run_minutes(1);
	ask(everything(HISTORY_PROCESS));
	assert_use(row(HISTORY_PROCESS, 10), 60, 4000);
	assert_use(row(HISTORY_PROCESS, 11), 30, 2000);
	assert_null(row(HISTORY_IDLE, 0));
}

static void what_is_unknown_stays_so(void **state)
{
	load_gpu(NAN, 50);
	start(10, 1000, NAN, NAN);
	run_minutes(1);
	ask(everything(HISTORY_USER));
	assert_near(row(HISTORY_UNATTRIBUTED, 0)->energy_mj, 3000e3, 0);
	assert_unknown(row(HISTORY_UNATTRIBUTED, 0)->sum);
	assert_unknown(row(HISTORY_USER, 1000)->peak);
	assert_null(row(HISTORY_IDLE, 0));

	load_gpu(NAN, NAN);
	start(11, 1001, 50, 1);
	run_minutes(1);
	ask(everything(HISTORY_USER));
	assert_near(row(HISTORY_USER, 1001)->sum, 50 * MINUTE_MS, 0);
	assert_unknown(row(HISTORY_USER, 1001)->energy_mj);
}

static void an_energy_counter_is_preferred_and_survives_a_reset(void **state)
{
	static const double joules[] = { 5000, 11000, 17000, 40, 6040 };

	load_gpu(100, 10);
	for (size_t i = 0; i < ARRAY_SIZE(joules); i++) {
		gpu_values()[GPU_ENERGY] = joules[i];
		sample(MINUTE_MS);
	}
	ask(everything(HISTORY_USER));
	assert_use(&answer.gpus.items[0].figures, 300, 3 * 6000 + 2 * 600);
}

static void a_stopped_daemon_and_a_hung_sensor_leave_gaps(void **state)
{
	struct history_query query = everything(HISTORY_USER);
	const struct history_point *points;

	load_gpu(100, 10);
	store->interval_ms = 20000;
	sample(20000);
	load_gpu(100, 40);
	sample(10000);
	sample(3 * MINUTE_MS);
	store->sample++;
	store->sample_ns += MS(MINUTE_MS);
	history_sampler_add(&sampler, store, wall_ms + MINUTE_MS);

	query.metrics[query.metric_count++] = (struct history_metric){ "power_w", true };
	ask(query);
	points = answer.series[0].points;
	assert_near(answer.covered_ms, 70000, 0);
	assert_int_equal(answer.point_count, 5);
	assert_near(points[0].sum / points[0].seen_ms, 20, 0);
	assert_near(points[0].peak, 40, 0);
	assert_true(isnan(points[1].peak) && isnan(points[2].peak) && isnan(points[4].peak));
	assert_near(points[3].seen_ms, 20000, 0);
}

static void a_group_peaks_at_what_its_members_held_at_once(void **state)
{
	for (pid_t pid = 10; pid < 20; pid += 2) {
		strcpy(start(pid, 1000, 10, 300)->origin.container, "box");
		strcpy(start(pid + 1, 1000, 10, 400)->origin.container, "box");
		sample(1000);
		end_those_of(1000);
	}
	ask(everything(HISTORY_CONTAINER));
	assert_string_equal(answer.rows.items[0].texts[HISTORY_TEXT_CONTAINER], "box");
	assert_near(row(HISTORY_CONTAINER, 1000)->peak, 700, 0);
	assert_near(row(HISTORY_CONTAINER, 1000)->seen_ms, 5000, 0);
}

static void a_process_that_no_sample_saw_running_is_listed(void **state)
{
	struct process *process = start(10, 1000, 0, 0);

	process->gpu_count = 0;
	process->is_watched = true;
	process->last_sample = store->sample + 1;
	run_minutes(3);
	ask(everything(HISTORY_PROCESS));
	assert_unknown(row(HISTORY_PROCESS, 10)->sum);
	assert_near(row(HISTORY_PROCESS, 10)->seen_ms, MINUTE_MS, 0);
}

static void old_minutes_are_merged_and_no_total_changes(void **state)
{
	struct history_query query = everything(HISTORY_PROCESS);

	load_gpu(50, 100);
	start(10, 1000, 50, 5);
	run_minutes(2 * 1440 + 119);
	assert_int_equal(sql_number("SELECT count(*) FROM steps WHERE length_s = 60"), 2 * 1440);
	assert_int_equal(sql_number("SELECT count(*) FROM steps WHERE length_s = 900"), 8);
	query.metrics[query.metric_count++] = (struct history_metric){ "power_w", true };
	ask(query);
	assert_use(row(HISTORY_PROCESS, 10), 2999 * 30, 2999 * 3000);
	assert_int_equal(answer.step_s, 900);
	assert_int_equal(answer.point_count, 200);
	for (size_t i = 0; i < answer.point_count; i++)
		assert_near(answer.series[0].points[i].sum / answer.series[0].points[i].seen_ms,
			    100, 0);

	query.range =
		(struct history_range){ START_MS + 20 * MINUTE_MS, START_MS + 25 * MINUTE_MS };
	ask(query);
	assert_int_equal(answer.found.first_ms, START_MS + 15 * MINUTE_MS);
	assert_use(row(HISTORY_PROCESS, 10), 15 * 30, 15 * 3000);
	assert_file_is_sound();
}

static void the_wall_clock_ages_nothing(void **state)
{
	static const int64_t jumps_ms[] = { 0, 7000 * DAY_MS, -7000 * DAY_MS - 25 * MINUTE_MS,
					    -9000 * DAY_MS };

	load_gpu(50, 100);
	start(10, 1000, 50, 5);
	for (size_t i = 0; i < ARRAY_SIZE(jumps_ms); i++) {
		wall_ms += jumps_ms[i];
		run_minutes(20);
	}
	ask(everything(HISTORY_PROCESS));
	assert_use(row(HISTORY_PROCESS, 10), 80 * 30, 80 * 3000);
	assert_int_equal(answer.all.longest_s, 60);
}

/* Each minute, a user runs new processes with long command lines. They are 0.1 % busy each. */
static void churn(uid_t uid, int minutes, int count)
{
	static pid_t pid = 1000;

	for (int minute = 0; minute < minutes; minute++) {
		for (int i = 0; i < count; i++) {
			struct process *process = start(++pid, uid, 0.1, 1);

			assert_true(asprintf(&process->command, "%0400d", pid) > 0);
			snprintf(process->origin.unit, sizeof(process->origin.unit), "%0200d", pid);
		}
		sample(MINUTE_MS);
		end_those_of(uid);
		hand_over();
		history_archive_write(&archive, UINT64_MAX, false);
	}
}

static void churn_crowds_nobody_out_and_the_file_keeps_its_size(void **state)
{
	archive.size_max_bytes = MIB;
	load_gpu(80, 100);
	start(10, 1000, 0.01, 5);
	start(LASTING_PID, 1001, 30, 5);
	churn(1001, 3, 200);
	churn(1001, 40, 40);
	assert_int_equal(archive.status.state, SOURCE_OK);
	assert_in_range(most_bytes, MIB / 2, MIB);
	assert_int_equal(archive.dropped_count + sampler.dropped_count, 0);
	ask(everything(HISTORY_PROCESS));
	assert_use(row(HISTORY_PROCESS, 10), 43 * 0.006, 43 * 0.6);
	assert_use(row(HISTORY_PROCESS, LASTING_PID), 43 * 18, 43 * 1800);
	assert_rows_add_up();
	ask(everything(HISTORY_USER));
	assert_use(row(HISTORY_USER, 1001), 43 * 18 + 2200 * 0.06, 43 * 1800 + 2200 * 6);
	assert_file_is_sound();
}

static void the_oldest_days_go_last_of_all_and_are_counted(void **state)
{
	archive.size_max_bytes = MIB;
	load_gpu(80, 100);
	for (int day = 0; day < 40; day++) {
		churn(1001, 1, 30);
		wall_ms += DAY_MS;
	}
	assert_true(most_bytes <= MIB && archive.dropped_count > 0);
	ask(everything(HISTORY_USER));
	assert_int_equal(answer.all.longest_s, 86400);
	assert_true(answer.all.first_ms > START_MS + DAY_MS);
	assert_int_equal(answer.all.last_ms, wall_ms - DAY_MS);
	assert_file_is_sound();
}

static void a_long_range_is_exact_and_survives_a_lower_limit(void **state)
{
	struct history_query query = everything(HISTORY_PROCESS);
	history_deadline passed = 0;

	load_gpu(80, 100);
	start(10, 1000, 0.05, 5);
	churn(1001, 80, 30);
	query.limit = 5;
	ask(query);
	assert_int_equal(answer.rows.count, 5 + 3);
	assert_true(answer.has_cut_rows);
	assert_use(row(HISTORY_PROCESS, 10), 80 * 0.03, 80 * 3);
	assert_rows_add_up();
	history_answer_done(&answer);
	assert_int_equal(history_archive_answer(&archive, &query, &passed, &answer), -ETIMEDOUT);

	assert_true(size_of(HISTORY_FILE) > 2 * MIB);
	archive.size_max_bytes = MIB;
	assert_int_equal(history_archive_write(&archive, 0, false), -EAGAIN);
	/* An exit does not wait for the file to shrink. */
	sample(MINUTE_MS);
	hand_over();
	assert_int_equal(history_archive_write(&archive, UINT64_MAX, true), 0);
	assert_int_equal(sql_number("SELECT sum(seen_ms) FROM entries WHERE kind = 0"),
			 81 * MINUTE_MS);
	assert_true(size_of(HISTORY_FILE) > 2 * MIB);
	write_all();
	assert_true(size_of(HISTORY_FILE) <= MIB * 3 / 4);
	ask(everything(HISTORY_USER));
	assert_use(row(HISTORY_USER, 1001), 2400 * 0.06, 2400 * 6);
	assert_file_is_sound();
}

/* For one sample, each of so many new containers is 0.01 % busy, in a pod and unit of its own. */
static void run_containers(uid_t uid, int count, int64_t ms)
{
	static pid_t pid = 1000000;

	for (int i = 0; i < count; i++) {
		struct process_origin *origin = &start(++pid, uid, 0.01, 1)->origin;

		snprintf(origin->container, sizeof(origin->container), "%064d", pid);
		snprintf(origin->pod, sizeof(origin->pod), "%036d", pid);
		snprintf(origin->unit, sizeof(origin->unit), "docker-%064d.scope", pid);
	}
	sample(ms);
	end_those_of(uid);
}

/* Adds empty steps until all the present ones of this length have been merged into longer ones. */
static void age(int length_s)
{
	char text[512];
	sqlite3 *sql;

	write_all();
	snprintf(text, sizeof(text),
		 "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)"
		 " INSERT INTO steps SELECT NULL, %d, i * %d, 0, 0 FROM n",
		 length_s == 60    ? 2880
		 : length_s == 900 ? 1344
				   : 2160,
		 length_s, length_s);
	assert_int_equal(sqlite3_open(file, &sql), SQLITE_OK);
	assert_int_equal(sqlite3_exec(sql, text, NULL, NULL, NULL), SQLITE_OK);
	write_all();
	assert_int_equal(sqlite3_exec(sql, "DELETE FROM steps WHERE last_ms = 0", NULL, NULL, NULL),
			 SQLITE_OK);
	sqlite3_close(sql);
}

static const int lengths_s[] = { 60, 900, 3600, 86400 };

/* Follows the pages, and returns how many rows are those of one run of run_containers(). */
static size_t count_whole_rows(struct history_query query)
{
	size_t count = 0;

	query.is_paged = true;
	do {
		ask(query);
		assert_false(answer.has_cut_rows);
		assert_in_range(answer.rows.count, 0, query.limit + 2);
		for (const struct history_entry *e = answer.rows.items;
		     e < answer.rows.items + answer.rows.count; e++)
			count += e->key.kind == query.kind && e->key.subject != HISTORY_OTHERS &&
				 e->figures.sum == 0.01 * MINUTE_MS && e->figures.energy_mj == 600;
		query.cursor = answer.next_cursor;
	} while (query.cursor);
	return count;
}

static void assert_groups_are_whole(size_t count)
{
	for (enum history_kind kind = HISTORY_CONTAINER; kind < HISTORY_KINDS; kind++) {
		assert_int_equal(count_whole_rows(everything(kind)), count);
		assert_false(answer.has_stored_others);
	}
	assert_int_equal(sampler.dropped_count + archive.dropped_count, 0);
}

static void each_group_keeps_its_total_at_every_age(void **state)
{
	load_gpu(80, 100);
	for (int i = 0; i < 96; i++) {
		run_containers(0, 1, MINUTE_MS);
		wall_ms += 10 * MINUTE_MS;
	}
	run_containers(0, 1000, MINUTE_MS);
	for (size_t i = 0; i < ARRAY_SIZE(lengths_s); i++) {
		if (i > 0)
			age(lengths_s[i - 1]);
		assert_groups_are_whole(96 + 1000);
		assert_int_equal(answer.all.longest_s, lengths_s[i]);
	}
	assert_file_is_sound();
}

static void a_minute_over_its_limit_says_so_and_spares_other_users(void **state)
{
	struct history_query query = everything(HISTORY_POD);

	load_gpu(80, 100);
	for (int i = 0; i < 5; i++)
		run_containers(1001, 1000, 1000);
	run_containers(1002, 100, 1000);
	ask(query);
	assert_true(answer.has_stored_others && !answer.has_cut_rows);
	assert_int_equal(answer.rows.count, 4096 + 100 + 3);
	assert_rows_add_up();
	query.uids = (struct history_filter){ { 1002 }, 1 };
	ask(query);
	assert_false(answer.has_stored_others);
	assert_int_equal(answer.rows.count, 100);
}

static void pages_have_every_row_once_however_many_there_are(void **state)
{
	struct history_query query = everything(HISTORY_CONTAINER);

	load_gpu(80, 100);
	for (int i = 0; i < 21; i++) {
		run_containers(i % 2, 1000, MINUTE_MS);
		write_all();
	}
	assert_int_equal(count_whole_rows(query), 21000);
	ask(query);
	assert_true(answer.has_cut_rows && !answer.has_stored_others);
	assert_int_equal(answer.rows.count, HISTORY_ROWS_MAX + 2 + 2);
	assert_rows_add_up();
}

static void a_page_does_not_divide_a_container_that_users_share(void **state)
{
	struct history_query query = everything(HISTORY_CONTAINER);

	load_gpu(80, 100);
	for (pid_t pid = 10; pid < 30; pid++)
		sprintf(start(pid, (uid_t)pid % 2, 0.005, 1)->origin.container, "%d", pid / 2);
	sample(MINUTE_MS);
	for (query.limit = 1; query.limit < 12; query.limit++)
		assert_int_equal(count_whole_rows(query), 10);
}

/* Before any total is lost, the shorter steps are merged, though there are fewer of them. */
static void a_full_file_keeps_the_groups_of_its_days(void **state)
{
	archive.size_max_bytes = MIB;
	load_gpu(80, 100);
	for (int day = 0; day < 30; day++) {
		run_containers(0, 10, MINUTE_MS);
		wall_ms += DAY_MS;
	}
	for (size_t i = 0; i < 3; i++)
		age(lengths_s[i]);
	for (pid_t pid = 10; pid < 210; pid++)
		sprintf(start(pid, 0, 0.02, 1)->origin.container, "%d", pid);
	for (int minute = 0; minute < 70; minute++)
		run_minutes(1);
	assert_int_equal(count_whole_rows(everything(HISTORY_CONTAINER)), 300);
	assert_true(!answer.has_stored_others && archive.dropped_count == 0);
	assert_in_range(most_bytes, MIB / 2, MIB);
}

static void one_users_flood_of_groups_costs_only_that_user(void **state)
{
	struct history_query query = everything(HISTORY_CONTAINER);

	archive.size_max_bytes = MIB;
	load_gpu(80, 100);
	for (int day = 0; day < 4; day++) {
		run_containers(1002, 40, MINUTE_MS);
		run_containers(1001, day > 0 ? 800 : 0, MINUTE_MS);
		write_all();
		wall_ms += DAY_MS;
	}
	assert_true(most_bytes <= MIB && archive.dropped_count == 0);
	ask(query);
	assert_true(answer.has_stored_others);
	assert_rows_add_up();
	query.uids = (struct history_filter){ { 1002 }, 1 };
	assert_int_equal(count_whole_rows(query), 160);
	assert_false(answer.has_stored_others);
	assert_file_is_sound();
}

static double sum_between(int64_t since_ms, int64_t until_ms)
{
	struct history_query query = everything(HISTORY_USER);

	query.range = (struct history_range){ since_ms, until_ms };
	ask(query);
	return answer.gpus.count > 0 ? answer.gpus.items[0].figures.sum : 0;
}

static void adjacent_ranges_add_up_at_every_age(void **state)
{
	const int64_t end_ms = START_MS + 3 * DAY_MS;
	int samples = 0;

	load_gpu(50, 100);
	for (; wall_ms < end_ms - 9 * MINUTE_MS; samples++) {
		wall_ms += 8 * MINUTE_MS - 1234;
		sample(MINUTE_MS);
	}
	for (size_t i = 0; i < ARRAY_SIZE(lengths_s); i++) {
		if (i > 0)
			age(lengths_s[i - 1]);
		/* These are local days in time zones with any offset, and longer cuts at any
		 * minute. */
		for (int round = 0; round < 24; round++) {
			int64_t since_ms = START_MS - DAY_MS + 45 * MINUTE_MS * round;
			double sum = 0;

			for (int64_t until_ms; since_ms < end_ms + DAY_MS; since_ms = until_ms) {
				int64_t more_minutes = round % 2 ? 60 : (int64_t)random_below(1440);

				until_ms = since_ms + 23 * HOUR_MS + more_minutes * MINUTE_MS;
				sum += sum_between(since_ms, until_ms);
			}
			assert_near(sum, samples * 50.0 * MINUTE_MS, 0);
		}
		/* A range of a second still has the sample that ended in it. */
		assert_true(sum_between(wall_ms - 999, wall_ms + 1) > 0);
	}
	/* East and west of Greenwich, a local day gets the UTC day of its own date. */
	for (int64_t offset_ms = -11 * HOUR_MS; offset_ms < 12 * HOUR_MS; offset_ms += HOUR_MS) {
		sum_between(START_MS + DAY_MS + offset_ms, START_MS + 2 * DAY_MS + offset_ms);
		assert_near(answer.counted.range.since_ms, START_MS + DAY_MS, 9 * MINUTE_MS);
		assert_near(answer.counted.range.until_ms, START_MS + 2 * DAY_MS, 9 * MINUTE_MS);
	}
}

static void memory_keeps_the_totals_while_the_file_cannot_be_had(void **state)
{
	assert_int_equal(mkdir(file, 0700), 0);
	assert_int_equal(history_db_open(NULL, MIB, &archive.unwritten), 0); /* to fill it sooner */
	load_gpu(80, 100);
	churn(1001, 40, 30);
	assert_int_equal(archive.status.state, SOURCE_UNAVAILABLE);
	assert_int_equal(rmdir(file), 0);
	write_all();
	assert_int_equal(sql_number("SELECT sum(energy_mj) FROM entries WHERE kind = 5"),
			 1200 * 6000);
	assert_true(sql_number("SELECT max(length_s) FROM steps") >= 900);
}

static void memory_keeps_each_group(void **state)
{
	assert_int_equal(mkdir(file, 0700), 0);
	load_gpu(80, 100);
	for (int i = 0; i < 3; i++)
		run_containers(0, 1000, MINUTE_MS);
	assert_groups_are_whole(3000);
}

/* The other daemon sees the same samples, but is killed before it has written the last ten. */
static void a_second_daemon_adds_only_what_the_first_did_not_write(void **state)
{
	struct history_archive first;

	assert_int_equal(history_archive_init(&first, directory, 64 * MIB), 0);
	load_gpu(50, 100);
	for (int i = 0; i < 60; i++) {
		sample(30000);
		history_archive_add(&first, &sampler.entries);
		if (i <= 50)
			assert_int_equal(history_archive_write(&first, UINT64_MAX, false), 0);
		hand_over();
		assert_int_equal(history_archive_write(&archive, UINT64_MAX, false), -EALREADY);
	}
	history_archive_done(&first);
	run_minutes(5);
	assert_int_equal(sql_number("SELECT sum(seen_ms) FROM entries WHERE kind = 0"),
			 35 * MINUTE_MS);
}

static void the_lock_follows_a_directory_that_was_replaced(void **state)
{
	struct history_archive second;
	char path[PATH_MAX + 16];

	snprintf(path, sizeof(path), "%s/state", directory);
	history_archive_done(&archive);
	assert_int_equal(history_archive_init(&archive, path, MIB), 0);
	assert_int_equal(history_archive_init(&second, path, MIB), 0);
	write_all();
	assert_int_equal(renameat(scratch.fd, "state", scratch.fd, "moved"), 0);
	assert_int_equal(history_archive_write(&second, UINT64_MAX, false), 0);
	assert_int_equal(history_archive_write(&archive, UINT64_MAX, false), -EALREADY);
	history_archive_done(&second);
}

/* Whatever a page turns into, an answer comes, and writing goes on. */
static void any_page_can_be_damaged(void **state)
{
	load_gpu(50, 100);
	start(10, 1000, 50, 5);
	run_minutes(60);
	for (int round = 0; round < 14; round++) {
		_cleanup_fclose_ FILE *stream = fopen(file, "r+");
		double before_ms;

		fseek(stream, (long)random_below(size_of(HISTORY_FILE) / 4096) * 4096, SEEK_SET);
		for (uint64_t i = 8 + random_below(4088); i > 0; i--)
			fputc((int)random_below(256), stream);
		fflush(stream);
		archive.was_checked = round % 2;
		run_minutes(1);
		ask(everything(HISTORY_PROCESS));
		archive.was_checked = false;
		write_all();
		ask(everything(HISTORY_PROCESS));
		before_ms = answer.covered_ms;
		run_minutes(20);
		ask(everything(HISTORY_PROCESS));
		assert_near(answer.covered_ms - before_ms, 20 * MINUTE_MS, 0);
		assert_int_equal(archive.set_aside, round + 1);
		assert_file_is_sound();
	}
}

static void most_of_a_file_that_was_cut_short_is_carried_over(void **state)
{
	load_gpu(50, 100);
	start(10, 1000, 50, 5);
	run_minutes(300);
	assert_int_equal(truncate(file, (off_t)size_of(HISTORY_FILE) - 4096), 0);
	ask(everything(HISTORY_PROCESS));
	assert_int_equal(archive.status.state, SOURCE_PARTIAL);
	assert_in_range(answer.covered_ms / MINUTE_MS, 280, 300);
	assert_file_is_sound();
}

/* A limit on the size of files stops it again and again, as a disk would that keeps filling. */
static void carrying_over_goes_on_where_it_had_to_stop(void **state)
{
	struct rlimit usual, limit;
	int stops = 0;

	load_gpu(80, 100);
	churn(1001, 40, 30);
	assert_int_equal(renameat(scratch.fd, HISTORY_FILE, scratch.fd, HISTORY_FILE ".damaged-1"),
			 0);
	archive.set_aside = 1;
	archive.is_salvaging = true;
	archive.size_max_bytes = MIB;
	signal(SIGXFSZ, SIG_IGN);
	getrlimit(RLIMIT_FSIZE, &usual);
	for (limit = usual, limit.rlim_cur = MIB / 8; archive.is_salvaging;
	     limit.rlim_cur += MIB / 8) {
		setrlimit(RLIMIT_FSIZE, &limit);
		history_archive_write(&archive, 0, false);
		stops += history_archive_write(&archive, UINT64_MAX, false) < 0;
		setrlimit(RLIMIT_FSIZE, &usual);
		assert_true(stops < 8);
	}
	assert_true(stops > 2);
	ask(everything(HISTORY_PROCESS));
	assert_near(answer.covered_ms, 40 * MINUTE_MS, 0);
	assert_rows_add_up();
	assert_file_is_sound();
}

/* As on a server whose containers all run as root, with more GPUs than a word has bits. */
static void each_of_many_gpus_keeps_its_own_processes_and_series(void **state)
{
	enum {
		PER_GPU = 3
	};
	struct history_query query = everything(HISTORY_PROCESS);

	store->gpu_count = GPUS_MAX;
	for (size_t i = 0; i < GPUS_MAX; i++) {
		struct gpu *gpu = &store->gpus[i];

		*gpu = (struct gpu){ .sample.state = GPU_IDLE };
		snprintf(gpu->info.id, sizeof(gpu->info.id), "gpu%03zu", i);
		for (size_t k = 0; k < GPU_METRICS; k++)
			gpu->sample.values[k] = k == GPU_ENERGY ? NAN : 1;
		gpu->sample.values[GPU_POWER] = (double)(100 + i);
		for (size_t k = 0; k < PER_GPU; k++) {
			struct process_gpu *use =
				start((pid_t)(1 + PER_GPU * i + k), 0, 10, 1)->gpus;

			use->id = gpu->info.id;
			use->index = i;
		}
	}
	run_minutes(1);
	query.range.since_ms = wall_ms - 1;
	query.metrics[query.metric_count++] = (struct history_metric){ "clock_mhz", true };
	query.metrics[query.metric_count++] = (struct history_metric){ "power_w", true };
	ask(query);

	assert_int_equal(sampler.dropped_count + archive.dropped_count, 0);
	assert_int_equal(answer.gpus.count, GPUS_MAX);
	assert_null(row(HISTORY_PROCESS, HISTORY_OTHERS));
	for (size_t i = 0; i < (size_t)PER_GPU * GPUS_MAX; i++) {
		const struct history_entry *entry = &answer.rows.items[i];
		size_t gpu = (size_t)(history_subject_pid(entry->key.subject) - 1) / PER_GPU;

		assert_use(&entry->figures, 6, 6 * (100 + (double)gpu));
		for (size_t k = 0; k < GPUS_MAX; k++)
			assert_int_equal(history_has_gpu(&entry->gpus, k), k == gpu);
	}
	for (size_t i = 0; i < GPUS_MAX; i++)
		assert_near(answer.series[GPUS_MAX + i].points[0].peak, 100 + (double)i, 0);
}

#define history_test(test) cmocka_unit_test_setup_teardown(test, setup, teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		history_test(energy_is_shared_by_busy_time),
		history_test(busy_engines_side_by_side_get_no_more_than_was_measured),
		history_test(what_is_unknown_stays_so),
		history_test(an_energy_counter_is_preferred_and_survives_a_reset),
		history_test(a_stopped_daemon_and_a_hung_sensor_leave_gaps),
		history_test(a_group_peaks_at_what_its_members_held_at_once),
		history_test(a_process_that_no_sample_saw_running_is_listed),
		history_test(old_minutes_are_merged_and_no_total_changes),
		history_test(the_wall_clock_ages_nothing),
		history_test(churn_crowds_nobody_out_and_the_file_keeps_its_size),
		history_test(the_oldest_days_go_last_of_all_and_are_counted),
		history_test(a_long_range_is_exact_and_survives_a_lower_limit),
		history_test(each_group_keeps_its_total_at_every_age),
		history_test(a_minute_over_its_limit_says_so_and_spares_other_users),
		history_test(pages_have_every_row_once_however_many_there_are),
		history_test(a_page_does_not_divide_a_container_that_users_share),
		history_test(a_full_file_keeps_the_groups_of_its_days),
		history_test(one_users_flood_of_groups_costs_only_that_user),
		history_test(adjacent_ranges_add_up_at_every_age),
		history_test(memory_keeps_the_totals_while_the_file_cannot_be_had),
		history_test(memory_keeps_each_group),
		history_test(a_second_daemon_adds_only_what_the_first_did_not_write),
		history_test(the_lock_follows_a_directory_that_was_replaced),
		history_test(each_of_many_gpus_keeps_its_own_processes_and_series),
		history_test(any_page_can_be_damaged),
		history_test(most_of_a_file_that_was_cut_short_is_carried_over),
		history_test(carrying_over_goes_on_where_it_had_to_stop),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
