/* The tables that decode a report into struct run_summary. */
#include "client/report/summary.h"

/* clang-format off */
static const struct json_field row_fields[] = {
	FIELDS(histogram_row, from_ms, below_ms, count), { 0 },
}, cause_fields[] = {
	FIELDS(cause_summary, cause, detail, count, lost_ms, longest_ms), { 0 },
}, frames_fields[] = {
	FIELDS(frames_summary, overrides, name, pid, frame_count, duration_s, frame_time_ms, fps),
	{ 0 },
}, series_fields[] = {
	FIELD_AT(series_summary, json, NULL),
	FIELDS(series_summary, duration_s, dropped_count, frames.count, frames.sample_count,
	       frames.fps, frames.low_1_fps, frames.low_0_1_fps, frames.frame_time_p50_ms,
	       frames.frame_time_p95_ms, frames.frame_time_p99_ms, frames.frame_time_max_ms),
	FIELDS(series_summary, hitches.total_count, hitches.per_minute, hitches.lost_ms,
	       hitches.places, hitches.worst, hitches.folded.count, hitches.folded.lost_ms,
	       hitches.gpu_waits, hitches.missed_vblanks),
	FIELD_LIST(series_summary, frames.histogram, row_fields, SIZE_MAX),
	FIELD_LIST(series_summary, hitches.causes, cause_fields, SIZE_MAX),
	FIELD_LIST(series_summary, hitches.folded.causes, cause_fields, SIZE_MAX), { 0 },
};

const struct json_field run_summary_fields[] = {
	FIELDS(run_summary, file, format, samples, series, series_beside, start_unix_ms, complete,
	       sampled, frame_generation, advice),
	FIELD_AT(run_summary, pid, "process.pid"),
	FIELD_AT(run_summary, name, "process.name"),
	FIELD_AT(run_summary, renderer, "process.renderer"),
	FIELD_AT(run_summary, gpu_name, "gpu.name"),
	FIELD_STRUCT(run_summary, own, NULL, series_fields),
	FIELD_STRUCT(run_summary, by_series[SERIES_RENDERED], "rendered", series_fields),
	FIELD_STRUCT(run_summary, by_series[SERIES_PRESENTED], "presented", series_fields),
	FIELD_STRUCT(run_summary, by_series[SERIES_DISPLAYED], "displayed", series_fields),
	FIELD_LIST(run_summary, overrides, frames_fields, SIZE_MAX),
	FIELD_LIST(run_summary, other_windows, frames_fields, SIZE_MAX), { 0 },
};
/* clang-format on */
