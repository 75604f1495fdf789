/*
 * Jobs: calls that take a while, and whose outcome is kept. A page makes a call into a job by
 * giving it a "job" object with an "id". Other tabs, or a reloaded one, can then wait for it too.
 */
#pragma once

#include <jansson.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/queue.h>

#include "client/error.h"

#define CONTENT_TYPE_SIZE 96
/* A thread that waits for a job checks this often whether its page still waits too. */
#define JOB_POLL_MS 20

struct web_job {
	char id[64], name[16], content_type[CONTENT_TYPE_SIZE];
	char *arguments; /* as JSON */
	char *reply, *failure;
	size_t reply_size;
	uint64_t awaited_ns; /* when a page was last seen waiting */
	bool is_running, is_stopped;
	LIST_ENTRY(web_job) link;
};

/* Starts zeroed, apart from the lock, which guards the jobs' fields too. */
struct jobs {
	pthread_mutex_t lock;
	LIST_HEAD(, web_job) list; /* the newest first */
	_Atomic uint64_t page_ns;  /* when a page last fetched anything but the list of jobs */
};

void jobs_done(struct jobs *jobs);

/* Lists the jobs, the oldest first. */
json_t *jobs_json(struct jobs *jobs);

/* The caller holds the lock. Returns NULL for an unknown id. */
struct web_job *jobs_find(struct jobs *jobs, const char *id);

/* Returns -EINVAL, with no message, for an id that is empty, too long or in use. */
int job_begin(struct jobs *jobs, const char *id, const char *name, const json_t *arguments,
	      struct web_job **ret, struct client_error *error);

/* Keeps a copy of the failure if there is one, and of the reply otherwise. */
void job_end(struct jobs *jobs, struct web_job *job, const char *content_type, const char *reply,
	     size_t size, const char *failure);

/* Whether a page has stopped the job, or no page has waited for it or been loading for a while. */
bool job_is_cancelled(struct jobs *jobs, struct web_job *job, bool is_awaited);
