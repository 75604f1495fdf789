/* The table of calls, with the short handlers for recordings and for jobs. */
#include "cli/web/dispatch.h"

#include <poll.h>
#include <string.h>

#include "cli/web/handlers.h"
#include "client/daemon/api.h"
#include "client/report/run-view.h"
#include "common/util/clock.h"
#include "common/util/text.h"

static int call_outline(struct web_call *call)
{
	const struct open_file *file;
	int r = call_file(call, false, &file);

	return r < 0 ? r : run_view_outline(file->path, call->out, &call->error);
}

static int call_summary(struct web_call *call)
{
	bool has_pid = api_lookup(call->arguments, "pid");
	int64_t pid = has_pid ? call_count(call, "pid", UINT32_MAX) : -1;
	const struct open_file *file;

	if ((has_pid && pid < 0) || call_file(call, false, &file) < 0)
		return -EBADMSG;
	return run_view_summary(file->path, pid, api_number(call->arguments, "window"), call->out,
				&call->error);
}

static int call_process(struct web_call *call)
{
	enum run_series series = run_series_named(api_text(call->arguments, "series", ""));
	int64_t pid = call_count(call, "pid", UINT32_MAX);
	int64_t first = call_count(call, "first", INT64_C(1) << 53);
	const struct open_file *file;

	if (pid < 0 || first < 0 || call_file(call, false, &file) < 0)
		return -EBADMSG;
	return run_view_process(file->path, pid, series, (uint64_t)first, call->out, &call->error);
}

static int call_gpu_jobs(struct web_call *call)
{
	int64_t from_us = call_count(call, "from_us", INT64_C(1) << 53);
	int64_t to_us = call_count(call, "to_us", INT64_C(1) << 53);
	const struct open_file *file;

	if (from_us < 0 || to_us < 0 || call_file(call, false, &file) < 0)
		return -EBADMSG;
	return run_view_gpu_jobs(file->path, from_us, to_us, call->out, &call->error);
}

static int describe_job(struct web_call *call, struct web_job *job)
{
	return call_reply(call, json_pack("{ss so}", "name", job->name, "details",
					  json_loads(job->arguments, 0, NULL)));
}

static int stop_job(struct web_call *call, struct web_job *job)
{
	job->is_stopped = true;
	return call_reply(call, json_object());
}

/* Returns -EINPROGRESS while the job runs. That message is seen only if the wait is cancelled. */
static int await_job(struct web_call *call, struct web_job *job)
{
	if (job->is_running) {
		job->awaited_ns = monotonic_ns();
		return client_fail(&call->error, -EINPROGRESS, "the job was stopped");
	}
	if (!job->reply) {
		call->long_error = job->failure ? strdup(job->failure) : NULL;
		return fail_to_fit(&call->error, "the reply");
	}
	text_copy(call->content_type, sizeof(call->content_type), job->content_type);
	fwrite(job->reply, 1, job->reply_size, call->out);
	return 0;
}

/* Runs the handler again and again for as long as it returns -EINPROGRESS. */
static int run_on_job(struct web_call *call, int (*handler)(struct web_call *, struct web_job *))
{
	struct jobs *jobs = &call->state->jobs;

	for (;; poll(NULL, 0, JOB_POLL_MS)) {
		struct web_job *job;
		int r;

		pthread_mutex_lock(&jobs->lock);
		job = jobs_find(jobs, api_text(call->arguments, "id", ""));
		r = job ? handler(call, job)
			: client_fail(&call->error, -ENOENT, "that result is no longer kept");
		pthread_mutex_unlock(&jobs->lock);
		if (r != -EINPROGRESS || call_is_cancelled(call))
			return r;
	}
}

static int run_on_capture(struct web_call *call,
			  int (*handler)(struct web_call *, struct capture_cache *))
{
	struct capture_cache *cache = &call->state->cache;
	const struct open_file *file;
	int r = call_file(call, true, &file);

	if (r < 0)
		return r;
	pthread_mutex_lock(&cache->lock);
	if (cache->file != file) {
		capture_cache_clear(cache);
		r = open_files_read_capture(&call->state->files, file, &cache->frame, &call->error);
		cache->file = r < 0 ? NULL : file;
	}
	r = r < 0 ? r : handler(call, cache);
	pthread_mutex_unlock(&cache->lock);
	return r;
}

static int run_handler(struct web_call *call, const char *name)
{
	static const struct {
		const char *name;
		int (*plain)(struct web_call *call);
		int (*capture)(struct web_call *call, struct capture_cache *cache);
		int (*job)(struct web_call *call, struct web_job *job);
	} calls[] = {
		{ "advice", .plain = call_advice },
		{ "await", .job = await_job },
		{ "buffer", .capture = call_buffer },
		{ "capture", .plain = call_capture },
		{ "diagnose", .plain = call_diagnose },
		{ "experiment", .plain = call_experiment },
		{ "frame", .capture = call_frame },
		{ "gpu-jobs", .plain = call_gpu_jobs },
		{ "item", .capture = call_item },
		{ "job", .job = describe_job },
		{ "outline", .plain = call_outline },
		{ "override", .plain = call_override },
		{ "pick", .capture = call_pick },
		{ "process", .plain = call_process },
		{ "profile", .plain = call_profile },
		{ "record", .plain = call_record },
		{ "report", .plain = call_report },
		{ "shader", .plain = call_shader },
		{ "stop", .job = stop_job },
		{ "summary", .plain = call_summary },
		{ "target", .capture = call_target },
		{ "texture", .capture = call_texture },
		{ "vertices", .capture = call_vertices },
		{ "window", .capture = call_window },
	};

	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (strcmp(name, calls[i].name) == 0)
			return calls[i].plain ? calls[i].plain(call)
			       : calls[i].job ? run_on_job(call, calls[i].job)
					      : run_on_capture(call, calls[i].capture);
	return client_fail(&call->error, -ENOSYS, "there is no such call");
}

int call_dispatch(struct web_call *call, const char *name)
{
	const json_t *job = api_lookup(call->arguments, "job");
	const struct open_file *file;
	int r = job ? job_begin(&call->state->jobs, api_text(job, "id", ""), name, call->arguments,
				&call->job, &call->error)
		    : 0;

	if (r == -EINVAL)
		return call_refuse(call, "job", "an object with a new, short 'id'");
	r = r < 0 ? r : run_handler(call, name);
	file = open_files_find(&call->state->files, api_integer(call->arguments, "file"));
	if (r < 0 && file)
		open_file_name_in_error(file, &call->error);
	return r;
}
