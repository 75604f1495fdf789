#include "daemon/sampler.h"

#include <sys/eventfd.h>

#include "common/loop.h"
#include "daemon/process-monitor.h"
#include "host-probes/host.h"

#define SENSOR_DEADLINE_NS (100 * NS_PER_MS)
/* Longer for the first sample, which has no earlier readings to fall back on. */
#define FIRST_SENSOR_DEADLINE_NS NS_PER_S

struct sampler {
	struct sampler_inputs in;
	struct host_probe host;
	sd_event_source *tick, *deadline, *gpu_reads;
	uint64_t due_ns;
	bool waiting;
};

DEFINE_CLEANUP(struct sampler *, sampler_free)

static uint64_t interval_ns(const struct sampler *sampler)
{
	return sampler->in.store->interval_ms * NS_PER_MS;
}

/* The store changes only here, all at once, so a snapshot never mixes two samples. */
static int finish_sample(struct sampler *sampler)
{
	const struct sampler_inputs *in = &sampler->in;
	struct store *store = in->store;
	uint64_t now_ns = monotonic_ns();

	gpu_monitor_publish(in->gpus);
	host_probe_read(&sampler->host, in->root, now_ns, &store->host, store->sources);
	/* Exits are noted first, so that what is read next is final for those processes. */
	processes_read(store, in->root, now_ns);
	ioctl_monitor_read_stalls(in->ioctls);
	ioctl_monitor_read_totals(in->ioctls);
	shim_server_drain(in->shims);
	processes_finish(store, in->root, now_ns);
	store->sample++;
	store->sample_ns = now_ns;

	sampler->waiting = false;
	sd_event_source_set_enabled(sampler->deadline, SD_EVENT_OFF);
	/* After a delay, do not catch up: rates over a sliver of time are noise. */
	sampler->due_ns += interval_ns(sampler);
	if (sampler->due_ns < now_ns + interval_ns(sampler) / 4)
		sampler->due_ns = now_ns + interval_ns(sampler);
	return timer_start(sampler->tick, sampler->due_ns);
}

static int on_tick(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct sampler *sampler = userdata;
	uint64_t wait_ns = sampler->in.store->sample == 0
				   ? FIRST_SENSOR_DEADLINE_NS
				   : MIN(interval_ns(sampler) / 2, SENSOR_DEADLINE_NS);

	gpu_monitor_start_reads(sampler->in.gpus);
	if (gpu_monitor_reads_done(sampler->in.gpus))
		return finish_sample(sampler);
	sampler->waiting = true;
	return timer_start(sampler->deadline, monotonic_ns() + wait_ns);
}

static int on_deadline(sd_event_source *source, uint64_t usec, void *userdata)
{
	return finish_sample(userdata);
}

static int on_gpu_read(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct sampler *sampler = userdata;
	eventfd_t unused;

	eventfd_read(fd, &unused);
	if (sampler->waiting && gpu_monitor_reads_done(sampler->in.gpus))
		return finish_sample(sampler);
	return 0;
}

int sampler_new(sd_event *event, const struct sampler_inputs *inputs, struct sampler **ret)
{
	_cleanup_(sampler_freep) struct sampler *sampler = calloc(1, sizeof(*sampler));
	int r;

	if (!sampler)
		return -ENOMEM;
	sampler->in = *inputs;
	sampler->due_ns = monotonic_ns();
	r = timer_new(event, on_tick, sampler, &sampler->tick);
	if (r >= 0)
		r = timer_new(event, on_deadline, sampler, &sampler->deadline);
	if (r >= 0)
		r = sd_event_add_io(event, &sampler->gpu_reads, gpu_monitor_fd(inputs->gpus),
				    EPOLLIN, on_gpu_read, sampler);
	if (r >= 0)
		r = timer_start(sampler->tick, sampler->due_ns);
	if (r < 0)
		return r;
	*ret = take_ptr(sampler);
	return 0;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	sd_event_source_disable_unref(sampler->tick);
	sd_event_source_disable_unref(sampler->deadline);
	sd_event_source_disable_unref(sampler->gpu_reads);
	host_probe_done(&sampler->host);
	free(sampler);
}
