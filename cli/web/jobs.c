/* Keeps the list of jobs, within limits on their number and on their replies' size. */
#include "cli/web/jobs.h"

#include <string.h>

#include "common/util/clock.h"
#include "common/util/text.h"

/* Each job holds a connection. A browser opens six at most, and the page needs some for itself. */
#define RUNNING_JOBS_MAX 4
#define KEPT_PER_CALL_MAX 32
#define KEPT_BYTES_MAX ((size_t)512 << 20)
/* This is longer than any pause between the requests of a page that is being reloaded. */
#define ABANDONED_NS (5 * NS_PER_S)
/* A job is listed as awaited for this long after a page was last seen waiting for it. */
#define AWAITED_NS (200 * NS_PER_MS)

static void job_free(struct web_job *job)
{
	free(job->arguments);
	free(job->reply);
	free(job->failure);
	free(job);
}

void jobs_done(struct jobs *jobs)
{
	for (struct web_job *job = LIST_FIRST(&jobs->list), *next; job; job = next) {
		next = LIST_NEXT(job, link);
		job_free(job);
	}
}

struct web_job *jobs_find(struct jobs *jobs, const char *id)
{
	struct web_job *job;

	LIST_FOREACH(job, &jobs->list, link)
		if (strcmp(job->id, id) == 0)
			break;
	return job;
}

json_t *jobs_json(struct jobs *jobs)
{
	json_t *list = json_array();
	const struct web_job *job;

	pthread_mutex_lock(&jobs->lock);
	LIST_FOREACH(job, &jobs->list, link)
		json_array_insert_new(list, 0,
				      json_pack("{ss sb sb ss?}", "id", job->id, "running",
						job->is_running, "awaited",
						monotonic_ns() - job->awaited_ns < AWAITED_NS,
						"failure", job->failure));
	pthread_mutex_unlock(&jobs->lock);
	return list;
}

static int add(struct jobs *jobs, const char *id, const char *name, const json_t *arguments,
	       struct web_job **ret, struct client_error *error)
{
	struct web_job *job;
	int running = 0;

	if (!*id || strlen(id) >= sizeof(job->id) || jobs_find(jobs, id))
		return -EINVAL;
	LIST_FOREACH(job, &jobs->list, link)
		running += job->is_running;
	if (running == RUNNING_JOBS_MAX)
		return client_fail(error, -EBUSY,
				   "%d jobs are running: stop one, or wait until one has ended",
				   running);
	job = calloc(1, sizeof(*job));
	if (!job || !(job->arguments = json_dumps(arguments, JSON_COMPACT))) {
		free(job);
		return fail_for_memory(error);
	}
	text_copy(job->id, sizeof(job->id), id);
	text_copy(job->name, sizeof(job->name), name);
	job->is_running = true;
	job->awaited_ns = monotonic_ns();
	LIST_INSERT_HEAD(&jobs->list, job, link);
	*ret = job;
	return 0;
}

int job_begin(struct jobs *jobs, const char *id, const char *name, const json_t *arguments,
	      struct web_job **ret, struct client_error *error)
{
	int r;

	pthread_mutex_lock(&jobs->lock);
	r = add(jobs, id, name, arguments, ret, error);
	pthread_mutex_unlock(&jobs->lock);
	return r;
}

/* Each kind of call has its own count, so that many shader analyses evict no experiment. */
static void drop_oldest(struct jobs *jobs, const struct web_job *ended)
{
	size_t count = 1, bytes = ended->reply_size;

	for (struct web_job *job = LIST_FIRST(&jobs->list), *next; job; job = next) {
		bool is_same_call = strcmp(job->name, ended->name) == 0;

		next = LIST_NEXT(job, link);
		if (job == ended || job->is_running)
			continue;
		count += is_same_call;
		bytes += job->reply_size + strlen(job->arguments);
		if ((is_same_call && count > KEPT_PER_CALL_MAX) || bytes > KEPT_BYTES_MAX) {
			LIST_REMOVE(job, link);
			job_free(job);
		}
	}
}

void job_end(struct jobs *jobs, struct web_job *job, const char *content_type, const char *reply,
	     size_t size, const char *failure)
{
	pthread_mutex_lock(&jobs->lock);
	if (failure) {
		job->failure = strdup(failure);
	} else if ((job->reply = malloc(size))) {
		memcpy(job->reply, reply, size);
		job->reply_size = size;
	}
	text_copy(job->content_type, sizeof(job->content_type), content_type);
	job->is_running = false;
	drop_oldest(jobs, job);
	pthread_mutex_unlock(&jobs->lock);
}

bool job_is_cancelled(struct jobs *jobs, struct web_job *job, bool is_awaited)
{
	uint64_t page_ns = jobs->page_ns;
	bool is_cancelled;

	pthread_mutex_lock(&jobs->lock);
	if (is_awaited)
		job->awaited_ns = monotonic_ns();
	is_cancelled =
		job->is_stopped || monotonic_ns() > MAX(job->awaited_ns, page_ns) + ABANDONED_NS;
	pthread_mutex_unlock(&jobs->lock);
	return is_cancelled;
}
