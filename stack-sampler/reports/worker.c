/* A queue of reports to make, and the thread that makes them. */
#include "stack-sampler/reports/worker.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/queue.h>
#include <sys/resource.h>

#include "stack-sampler/reports/hitch-report.h"
#include "stack-sampler/reports/profile-report.h"

/* Reading symbols can take seconds of a CPU that the program may want. */
#define WORKER_NICENESS 10

struct report_job {
	int socket;
	struct sample_set *set;
	struct sampler_notice notice; /* for a profile, only its type and its end are set */
	STAILQ_ENTRY(report_job) link;
};

static struct {
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	STAILQ_HEAD(, report_job) jobs;
	size_t count;
	bool is_stopping;
} worker = { .lock = PTHREAD_MUTEX_INITIALIZER,
	     .changed = PTHREAD_COND_INITIALIZER,
	     .jobs = STAILQ_HEAD_INITIALIZER(worker.jobs) };

static struct report_job *next_job(void)
{
	struct report_job *job;

	pthread_mutex_lock(&worker.lock);
	while (!(job = STAILQ_FIRST(&worker.jobs)) && !worker.is_stopping)
		pthread_cond_wait(&worker.changed, &worker.lock);
	if (job) {
		STAILQ_REMOVE_HEAD(&worker.jobs, link);
		worker.count--;
	}
	pthread_mutex_unlock(&worker.lock);
	return job;
}

static void *work(void *argument)
{
	_cleanup_(report_writer_freep) struct report_writer *writer = argument;

	setpriority(PRIO_PROCESS, (id_t)gettid(),
		    MAX(getpriority(PRIO_PROCESS, 0), WORKER_NICENESS));
	for (struct report_job *job; (job = next_job()); free(job)) {
		if (job->notice.type == NOTICE_HITCH) {
			report_hitch(writer, job->set, &job->notice);
			writer->report->hitch = job->notice.hitch;
			report_send(writer, job->socket);
		} else {
			report_profile(writer, job->set, job->notice.end_ns, job->socket);
		}
		sample_set_unref(job->set);
		close(job->socket);
	}
	return NULL;
}

int worker_start(void)
{
	struct report_writer *writer = report_writer_new();

	return writer ? -pthread_create(&worker.thread, NULL, work, writer) : -ENOMEM;
}

void worker_stop(void)
{
	pthread_mutex_lock(&worker.lock);
	worker.is_stopping = true;
	pthread_cond_signal(&worker.changed);
	pthread_mutex_unlock(&worker.lock);
	pthread_join(worker.thread, NULL);
}

static void add_job(int socket, struct sample_set *set, const struct sampler_notice *notice)
{
	_cleanup_free_ struct report_job *job = malloc(sizeof(*job));

	if (!job || (job->socket = fcntl(socket, F_DUPFD_CLOEXEC, 0)) < 0)
		return;
	pthread_mutex_lock(&worker.lock);
	if (worker.count < QUEUED_REPORTS_MAX) {
		job->set = set ? sample_set_ref(set) : NULL;
		job->notice = *notice;
		STAILQ_INSERT_TAIL(&worker.jobs, job, link);
		job = NULL;
		worker.count++;
		pthread_cond_signal(&worker.changed);
	} else {
		close(job->socket);
	}
	pthread_mutex_unlock(&worker.lock);
}

void worker_report_hitch(int socket, struct sample_set *set, const struct sampler_notice *hitch)
{
	add_job(socket, set, hitch);
}

void worker_report_profile(int socket, struct sample_set *set, uint64_t end_ns)
{
	add_job(socket, set, &(struct sampler_notice){ .type = NOTICE_PROFILE, .end_ns = end_ns });
}
