#include <libsmartcols.h>
#include <pwd.h>
#include <string.h>

#include "cli/format.h"
#include "cli/gpastat.h"
#include "client/api.h"
#include "common/text.h"

DEFINE_CLEANUP(struct libscols_table *, scols_unref_table)

/* The first row makes the columns, so headings and cells are written down once, together. */
struct row {
	struct libscols_table *table;
	struct libscols_line *line;
	size_t column;
};

static void add_cell(struct row *row, const char *heading, int flags, struct cell cell)
{
	if (row->column == scols_table_get_ncols(row->table))
		scols_table_new_column(row->table, heading, 0, flags);
	scols_line_set_data(row->line, row->column++, cell.text);
}

static void add_text(struct row *row, const char *heading, const json_t *object, const char *key)
{
	add_cell(row, heading, 0, format_text(api_text(object, key, NULL)));
}

static void add_metrics(struct row *row, const struct metric_group *group, const json_t *object)
{
	for (const struct metric *m = group->metrics; m < group->metrics + group->count; m++)
		if (m->column)
			add_cell(row, m->column, SCOLS_FL_RIGHT,
				 format_metric(m->unit, api_number(object, m->key)));
}

static void fill_gpu(struct row *row, const json_t *gpu)
{
	add_text(row, "GPU", gpu, "id");
	add_text(row, "DRIVER", gpu, "driver");
	add_text(row, "STATE", gpu, "state");
	add_metrics(row, &gpu_metrics, gpu);
}

static void fill_host(struct row *row, const json_t *snapshot)
{
	add_cell(row, "HOST", 0, format_time(api_number(snapshot, "time_unix_ms")));
	add_metrics(row, &host_metrics, api_lookup(snapshot, "host"));
}

static struct cell format_user(double uid)
{
	const struct passwd *user = uid >= 0 && uid < UINT32_MAX ? getpwuid((uid_t)uid) : NULL;

	return user ? format_text(user->pw_name) : format_metric(UNIT_COUNT, uid);
}

static void fill_process(struct row *row, const json_t *process)
{
	struct cell name = format_text(api_text(process, "name", NULL));
	size_t length = strlen(name.text);

	if (json_is_true(api_lookup(process, "exited")))
		snprintf(name.text + length, sizeof(name.text) - length, " (exited)");
	add_cell(row, "PID", SCOLS_FL_RIGHT, format_metric(UNIT_COUNT, api_number(process, "pid")));
	add_cell(row, "USER", 0, format_user(api_number(process, "uid")));
	add_metrics(row, &process_metrics, process);
	add_metrics(row, &frame_metrics, api_lookup(process, "frames"));
	add_cell(row, "NAME", 0, name);
}

static void print_rows(const json_t *objects, void (*fill)(struct row *, const json_t *))
{
	_cleanup_(scols_unref_tablep) struct libscols_table *table = scols_new_table();

	/* On a narrow terminal a long line is better than one that drops columns unseen. */
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < json_array_size(objects); i++)
		fill(&(struct row){ table, scols_table_new_line(table, NULL), 0 },
		     json_array_get(objects, i));
	scols_print_table(table);
}

void print_snapshot(const json_t *snapshot)
{
	const json_t *gpus = api_lookup(snapshot, "gpus");
	const json_t *processes = api_lookup(snapshot, "processes");
	json_auto_t *hosts = json_pack("[O]", snapshot);
	bool has_bpf = strcmp(api_text(snapshot, "sources.bpf.state", ""), "unavailable") != 0;

	if (json_array_size(gpus) > 0)
		print_rows(gpus, fill_gpu);
	else
		puts("No GPU found.");
	putchar('\n');
	print_rows(hosts, fill_host);
	putchar('\n');
	if (json_array_size(processes) > 0)
		print_rows(processes, fill_process);
	else if (has_bpf)
		puts("No process is making DRM ioctls or drawing frames.");
	else
		puts("No process to show. Without eBPF, only those under 'gpactl run' are seen.");
}

void print_missing_sources(const json_t *snapshot)
{
	json_t *sources = json_object_get(snapshot, "sources"), *source;
	const char *name, *gap = "\n";

	json_object_foreach(sources, name, source) {
		char line[512];

		if (strcmp(api_text(source, "state", ""), "ok") == 0)
			continue;
		snprintf(line, sizeof(line), "%s %s: %s", name, api_text(source, "state", "?"),
			 api_text(source, "reason", "no reason given"));
		text_make_printable(line);
		printf("%s%s\n", gap, line);
		gap = "";
	}
}
