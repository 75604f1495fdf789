/* Defines the columns of each of gpastat's tables. */
#include "cli/gpastat/columns.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "client/lookup.h"
#include "common/model/samples.h"
#include "common/util/macros.h"
#include "common/util/text.h"

/* The length of the short ids that Docker shows. */
#define CONTAINER_ID_SHOWN 12

const struct grouping groupings[] = {
	{ "container", "container_id", "CONTAINER" },
	{ "pod", "pod_id", "POD" },
	{ "unit", "unit", "UNIT" },
	{ "user", "user", "USER" },
	{ .name = NULL },
};

/* A column with a heading is shown by default. The others use their key as the heading. */
static struct column *add(struct table *table, enum column_kind kind, const char *key,
			  const char *heading, const char *help)
{
	struct column *column = &table->columns[table->count++];

	*column = (struct column){ .kind = kind, .unit = UNIT_COUNT, .help = help };
	text_copy(column->key, sizeof(column->key), key);
	text_copy(column->heading, sizeof(column->heading), heading ? heading : key);
	for (char *c = column->heading; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	if (heading)
		table_choose(table, column);
	return column;
}

static struct column *add_metric(struct table *table, const char *prefix, const struct metric *m,
				 const char *heading)
{
	struct column *column = add(table, COLUMN_METRIC, m->key, heading, m->help);

	snprintf(column->key, sizeof(column->key), "%s%s", prefix, m->key);
	column->unit = m->unit;
	return column;
}

static void add_metrics(struct table *table, const char *prefix, const struct metric_group *group)
{
	for (const struct metric *m = group->metrics; m < group->metrics + group->count; m++)
		add_metric(table, prefix, m, m->column);
}

static void init_gpus(struct table *table)
{
	add(table, COLUMN_NUMBER, "index", "IDX", "Its number for --gpu, while the daemon runs");
	add(table, COLUMN_TEXT, "id", "GPU", "PCI address, or name in sysfs");
	add(table, COLUMN_TEXT, "card", NULL, "Device node");
	add(table, COLUMN_TEXT, "driver", "DRIVER", "Kernel driver");
	add(table, COLUMN_TEXT, "pci_id", NULL, "Vendor and device id");
	add(table, COLUMN_TEXT, "kind", NULL, "gpu or accelerator");
	add(table, COLUMN_TEXT, "state", "STATE", "active, idle or asleep");
	add(table, COLUMN_METRIC, "age_ms", NULL, "Age of the readings")->unit = UNIT_MS;
	add_metrics(table, "", &gpu_metrics);
	add(table, COLUMN_TEXT, "busy_source", NULL, "Where the load comes from");
	add(table, COLUMN_TEXT, "engine_percent", NULL, "Load of each engine");
	add(table, COLUMN_TEXT, "throttle", "THROTTLE", "What is holding the clock down");
	add(table, COLUMN_TEXT, "name", "NAME", "Product name");
}

static void add_identity(struct table *table)
{
	add(table, COLUMN_NUMBER, "pid", "PID", "Process id");
	add(table, COLUMN_TEXT, "user", "USER", "Its owner");
	add(table, COLUMN_NUMBER, "uid", NULL, "The owner's number");
}

static void init_processes(struct table *table)
{
	add_identity(table);
	add(table, COLUMN_TEXT, "gpu_ids", "DEVICE", "The GPUs that it uses");
	add_metrics(table, "", &process_metrics);
	add_metrics(table, "frames.", &frame_metrics);
	add(table, COLUMN_TEXT, "engine_percent", NULL, "Its use of each engine");
	add(table, COLUMN_TEXT, "memory_bytes", NULL, "Its GPU memory in each region");
	add(table, COLUMN_TEXT, "unit", NULL, "systemd unit");
	add(table, COLUMN_TEXT, "container_id", NULL, "Container");
	add(table, COLUMN_TEXT, "pod_id", NULL, "Kubernetes pod");
	add(table, COLUMN_TEXT, "exited", NULL, "Whether this is its last report");
	add(table, COLUMN_TEXT, "name", "NAME", "The kernel's name for it");
	add(table, COLUMN_TEXT, "command", NULL, "Command line");
}

static void add_gl_block(struct table *table, const enum frame_counter *counters, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct metric *m = &per_frame_metrics.metrics[counters[i]];

		add_metric(table, "per_frame.", m, m->column)->starts_block = i == 0;
	}
}

static void init_gl(struct table *table)
{
	static const enum frame_counter work[] = {
		COUNT_DRAWS, COUNT_INDEXED_DRAWS, COUNT_UNSIZED_DRAWS, COUNT_VERTICES,
		COUNT_INDEXED_VERTICES, COUNT_CLEARS, COUNT_DISPATCHES, COUNT_CALLS,
	}, state[] = {
		COUNT_STATE_CHANGES, COUNT_BIND_TEXTURES, COUNT_BIND_BUFFERS, COUNT_USE_PROGRAMS,
		COUNT_ERROR_GETS, COUNT_BUFFER_CREATIONS, COUNT_COMPILES, COUNT_LINKS, COUNT_UPLOAD_BYTES,
	};
	const struct metric *frame = frame_metrics.metrics;

	_Static_assert(ARRAY_SIZE(work) + ARRAY_SIZE(state) == FRAME_COUNTERS, "each has a place");
	add(table, COLUMN_NUMBER, "pid", "PID", "Process id");
	add(table, COLUMN_TEXT, "name", "NAME", "The kernel's name for it");
	add(table, COLUMN_TEXT, "user", NULL, "Its owner");
	add(table, COLUMN_TEXT, "source", "SOURCE", "shim, or uprobe, which has no counters");
	add(table, COLUMN_TEXT, "api", NULL, "opengl, vulkan or none");
	for (size_t i = 0; i < FRAME_METRICS; i++)
		add_metric(table, "", &frame[i],
			   i == FRAME_GPU_TIME ? "GPU-TIME"
			   : i == FRAME_FPS    ? frame[i].column
					       : NULL);
	add(table, COLUMN_TEXT, "gpu", "DEVICE", "The GPU that it draws with");
	add(table, COLUMN_TEXT, "renderer", "RENDERER", "What GL or Vulkan calls that");
	add(table, COLUMN_TEXT, "vendor", NULL, "The driver's maker");
	add(table, COLUMN_TEXT, "version", NULL, "The version of the API and the driver");
	add(table, COLUMN_TEXT, "software", NULL, "Whether it draws on the CPU");
	add_gl_block(table, work, ARRAY_SIZE(work));
	add_gl_block(table, state, ARRAY_SIZE(state));
	for (size_t i = FRAME_COUNTERS; i < PER_FRAME_METRICS; i++)
		add_metric(table, "per_frame.", &per_frame_metrics.metrics[i], NULL);
}

static void add_figure(struct table *table, const char *key, const char *heading,
		       enum metric_unit unit, struct cell (*format)(double), const char *help)
{
	add_metric(table, "", &(struct metric){ .key = key, .unit = unit, .help = help }, heading)
		->format = format;
}

static void init_jobs(struct table *table)
{
	add(table, COLUMN_TEXT, "gpu", "GPU", "PCI address, or name in sysfs");
	add(table, COLUMN_TEXT, "ring", "RING", "The driver's name for the queue");
	add(table, COLUMN_NUMBER, "pid", "PID", "Process id");
	add(table, COLUMN_TEXT, "user", NULL, "Its owner");
	add(table, COLUMN_NUMBER, "uid", NULL, "The owner's number");
	for (const struct metric *m = job_metrics.metrics; m < job_metrics.metrics + JOB_QUEUED;
	     m++)
		add_metric(table, "", m, m->column);
	add_metric(table, "", &job_metrics.metrics[JOB_QUEUED], "ALL-QUEUED")->format = format_span;
	add_metric(table, "", &job_metrics.metrics[JOB_RUNNING], "ALL-RUN")->format = format_span;
	add(table, COLUMN_TEXT, "kind", NULL, "process, or ring for all jobs of the ring");
	add(table, COLUMN_TEXT, "exited", NULL, "Whether the process has exited");
	add(table, COLUMN_TEXT, "name", "NAME", "The kernel's name for the process");
}

static void init_history(struct table *table, const struct grouping *grouping)
{
	if (grouping)
		add(table, COLUMN_TEXT, grouping->key, grouping->heading,
		    "What they are grouped by");
	else
		add(table, COLUMN_NUMBER, "pid", "PID", "Process id");
	if (!grouping || strcmp(grouping->key, "user") != 0)
		add(table, COLUMN_TEXT, "user", "USER", "The owner");
	add(table, COLUMN_NUMBER, "uid", NULL, "The owner's number");
	add(table, COLUMN_TEXT, "gpu_ids", "DEVICE", "The GPUs that it used");
	add_figure(table, "gpu_time_ms", "GPU-TIME", UNIT_MS, format_duration,
		   "Time that it kept a GPU busy");
	add_figure(table, "energy_j", "ENERGY", UNIT_JOULES, format_energy,
		   "Its share of the GPUs' energy, by that time");
	add_figure(table, "gpu_memory_peak_bytes", "PEAK-MEM", UNIT_BYTES, NULL,
		   "Most GPU memory that it held");
	add_figure(table, "seen_ms", "SEEN", UNIT_MS, format_duration,
		   "Time that it had a GPU open");
	add_figure(table, "first_unix_ms", "FIRST", UNIT_MS, format_minute,
		   "Start of the first step of history that has it");
	add_figure(table, "last_unix_ms", "LAST", UNIT_MS, format_minute,
		   "End of the last such step");
	add(table, COLUMN_TEXT, "kind", NULL, "What the row is, or others, unattributed or idle");
	if (grouping)
		return;
	add(table, COLUMN_TEXT, "unit", NULL, "systemd unit");
	add(table, COLUMN_TEXT, "container_id", NULL, "Container");
	add(table, COLUMN_TEXT, "pod_id", NULL, "Kubernetes pod");
	add(table, COLUMN_TEXT, "name", "NAME", "The kernel's name for it");
	add(table, COLUMN_TEXT, "command", NULL, "Command line");
}

void table_init(struct table *table, enum table_id id, const struct grouping *grouping)
{
	static const char *const names[TABLES] = {
		"gpus",   "host",   "batteries", "rapl", "processes",
		"groups", "ioctls", "gl",        "jobs", "history",
	};

	*table = (struct table){ .name = names[id] };
	switch (id) {
	case TABLE_GPUS:
		init_gpus(table);
		break;
	case TABLE_HOST:
		add(table, COLUMN_TIME, "time_unix_ms", "HOST", "When the sample was taken");
		add_metrics(table, "", &host_metrics);
		add(table, COLUMN_TEXT, "on_mains", NULL, "Whether a charger is plugged in");
		break;
	case TABLE_BATTERIES:
		add(table, COLUMN_TEXT, "name", "BATTERY", "Its name in sysfs");
		add(table, COLUMN_TEXT, "status", "STATUS", "Which way the current flows");
		add_metrics(table, "", &battery_metrics);
		break;
	case TABLE_RAPL:
		add(table, COLUMN_TEXT, "name", "ZONE", "What the zone covers");
		add(table, COLUMN_TEXT, "id", "RAPL", "Its name in sysfs, which tells the package");
		add_metrics(table, "", &rapl_metrics);
		break;
	case TABLE_PROCESSES:
		init_processes(table);
		break;
	case TABLE_GROUPS:
		grouping = grouping ? grouping : groupings;
		add(table, COLUMN_TEXT, grouping->key, grouping->heading,
		    "What they are grouped by");
		add(table, COLUMN_METRIC, "process_count", "PROCS", "Processes in the group");
		add(table, COLUMN_TEXT, "gpu_ids", "DEVICE", "The GPUs that they use");
		add_metrics(table, "", &process_metrics);
		add(table, COLUMN_TEXT, "names", "NAMES", "Their names");
		break;
	case TABLE_GL:
		init_gl(table);
		break;
	case TABLE_JOBS:
		init_jobs(table);
		break;
	case TABLE_HISTORY:
		init_history(table, grouping);
		break;
	default:
		add_identity(table);
		add(table, COLUMN_TEXT, "process", "NAME", "The kernel's name for the process");
		add_metrics(table, "", &ioctl_metrics);
		add(table, COLUMN_TEXT, "ioctl", "IOCTL", "The ioctl's name");
	}
}

/* Whether a name abbreviates the key, as "power" does "power_w" and "fps" does "frames.fps". */
static bool is_short_for(const char *name, const struct column *column)
{
	const char *dot = strchr(column->key, '.');
	char full[2 * sizeof(column->key)];

	snprintf(full, sizeof(full), "%s_%s", name,
		 column->kind == COLUMN_METRIC ? metric_unit_suffix(column->unit) : "id");
	return strcasecmp(full, column->key) == 0 ||
	       (dot && (strcasecmp(name, dot + 1) == 0 || strcasecmp(full, dot + 1) == 0));
}

const struct column *table_find_column(const struct table *table, const char *name)
{
	const struct column *end = table->columns + table->count;

	for (const struct column *column = table->columns; column < end; column++)
		if (strcasecmp(name, column->heading) == 0 || strcasecmp(name, column->key) == 0)
			return column;
	for (const struct column *column = table->columns; column < end; column++)
		if (is_short_for(name, column))
			return column;
	return NULL;
}

void table_choose(struct table *table, const struct column *column)
{
	for (size_t i = 0; i < table->chosen_count; i++)
		if (table->chosen[i] == column)
			return;
	table->chosen[table->chosen_count++] = column;
}

void table_ask_for(struct table *table, const struct column *column)
{
	table->columns[column - table->columns].is_asked_for = true;
	table_choose(table, column);
}

void table_drop_defaults(struct table *table)
{
	size_t count = 0;

	for (size_t i = 0; i < table->chosen_count; i++)
		if (table->chosen[i]->is_asked_for)
			table->chosen[count++] = table->chosen[i];
	table->chosen_count = count;
}

void table_sort_by(struct table *table, const struct column *column)
{
	table->sort = column;
	table->descending = column->kind == COLUMN_METRIC;
}

struct cell column_format(const struct column *column, const json_t *row)
{
	bool in_bytes = strcmp(column->key, "memory_bytes") == 0;
	struct cell cell;

	if (column->format)
		return column->format(api_number(row, column->key));
	if (column->kind == COLUMN_TIME)
		return format_time(api_number(row, column->key));
	if (column_is_numeric(column))
		return format_metric(column->unit, api_number(row, column->key));
	cell = format_json(api_lookup(row, column->key), in_bytes ? UNIT_BYTES : UNIT_PERCENT);
	if (strcmp(column->key, "container_id") == 0 && strlen(cell.text) == CONTAINER_ID_LENGTH)
		cell.text[CONTAINER_ID_SHOWN] = '\0';
	if (strcmp(column->key, "name") == 0 && api_text_is(row, "kind", "ring"))
		return format_text("(all)");
	if (strcmp(column->key, "name") == 0 && json_is_true(api_lookup(row, "exited")))
		text_append(cell.text, sizeof(cell.text), " ", "(exited)");
	return cell;
}
