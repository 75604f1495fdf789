#include "daemon/gpu-worker.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "drm-probes/poll.h"

struct gpu_worker {
	struct rootfs root;
	struct gpu_device device;
	int eventfd;
	pthread_t thread;

	pthread_mutex_t lock; /* guards the rest, and is never held during a read */
	pthread_cond_t changed;
	bool reading, has_work;
	bool quit, abandoned;
	struct gpu_sample sample;
};

static void destroy(struct gpu_worker *worker)
{
	rootfs_done(&worker->root);
	closep(&worker->eventfd);
	free(worker);
}

static void read_once(struct gpu_worker *worker)
{
	struct gpu_sample sample = worker->sample;
	bool has_work = worker->has_work;

	pthread_mutex_unlock(&worker->lock);
	gpu_poll(&worker->root, &worker->device, has_work, monotonic_ns(), &sample);
	pthread_mutex_lock(&worker->lock);
	worker->sample = sample;
	worker->reading = false;
	eventfd_write(worker->eventfd, 1);
}

static void *run(void *userdata)
{
	struct gpu_worker *worker = userdata;
	bool abandoned;

	pthread_mutex_lock(&worker->lock);
	while (!worker->quit) {
		if (worker->reading)
			read_once(worker);
		else
			pthread_cond_wait(&worker->changed, &worker->lock);
	}
	abandoned = worker->abandoned;
	pthread_mutex_unlock(&worker->lock);
	if (abandoned)
		destroy(worker);
	return NULL;
}

int gpu_worker_new(const struct rootfs *root, const struct gpu_device *device, int eventfd,
		   struct gpu_worker **ret)
{
	struct gpu_worker *worker = malloc(sizeof(*worker));
	int r;

	if (!worker)
		return -ENOMEM;
	*worker = (struct gpu_worker){
		.root = { fcntl(root->fd, F_DUPFD_CLOEXEC, 0), root->live },
		.device = *device,
		.eventfd = fcntl(eventfd, F_DUPFD_CLOEXEC, 0),
		.lock = PTHREAD_MUTEX_INITIALIZER,
		.changed = PTHREAD_COND_INITIALIZER,
	};
	metrics_set_unknown(worker->sample.values, GPU_METRICS);
	r = worker->root.fd < 0 || worker->eventfd < 0
		    ? negative_errno()
		    : -pthread_create(&worker->thread, NULL, run, worker);
	if (r < 0) {
		destroy(worker);
		return r;
	}
	*ret = worker;
	return 0;
}

void gpu_worker_free(struct gpu_worker *worker)
{
	pthread_t thread;
	bool abandoned;

	if (!worker)
		return;
	thread = worker->thread;
	pthread_mutex_lock(&worker->lock);
	worker->quit = true;
	abandoned = worker->abandoned = worker->reading;
	pthread_cond_signal(&worker->changed);
	pthread_mutex_unlock(&worker->lock);
	if (abandoned) {
		pthread_detach(thread);
	} else {
		pthread_join(thread, NULL);
		destroy(worker);
	}
}

bool gpu_worker_request(struct gpu_worker *worker, bool has_work)
{
	bool idle;

	pthread_mutex_lock(&worker->lock);
	idle = !worker->reading;
	if (idle) {
		worker->reading = true;
		worker->has_work = has_work;
		pthread_cond_signal(&worker->changed);
	}
	pthread_mutex_unlock(&worker->lock);
	return idle;
}

bool gpu_worker_result(struct gpu_worker *worker, struct gpu_sample *ret)
{
	bool idle;

	pthread_mutex_lock(&worker->lock);
	idle = !worker->reading;
	*ret = worker->sample;
	pthread_mutex_unlock(&worker->lock);
	return idle;
}
