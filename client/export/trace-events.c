/* Writes the events of a Chrome trace. */
#include "client/export/trace-events.h"

#include "common/util/json-number.h"

void trace_write(FILE *out, json_t *event)
{
	if (event) {
		fputs(",\n", out);
		json_dumpf(event, out, JSON_ONE_LINE);
	}
	json_decref(event);
}

void trace_name(FILE *out, int64_t pid, int64_t tid, const char *name)
{
	trace_write(out, json_pack("{ss ss sI sI s{ss}}", "ph", "M", "name",
				   tid ? "thread_name" : "process_name", "pid", (json_int_t)pid,
				   "tid", (json_int_t)tid, "args", "name", name));
}
