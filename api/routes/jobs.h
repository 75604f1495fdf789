/* The JSON of jobs, vblanks and flips, and of a hitch's wait for the GPU. */
#pragma once

#include "api/request.h"
#include "daemon/store/store.h"

json_t *job_json(const struct job *job, const struct wall_clock *clock);
json_t *display_event_json(const struct display_event *event);

/* These two give null while jobs are not traced, unless some were before. */
json_t *gpu_rings_json(const struct store *store, const char *gpu);
json_t *process_jobs_json(const struct store *store, const struct process *process);

/* `wait` may be NULL. */
json_t *gpu_wait_json(const struct gpu_wait *wait, const struct viewer *viewer);
