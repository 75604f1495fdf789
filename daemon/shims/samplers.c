/* Tells stack samplers of their shims and hitches, and stores the stacks that they report. */
#include "daemon/shims/samplers.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "common/model/stack-report.h"
#include "common/util/fd-passing.h"
#include "common/util/linger.h"

/* So that one sampler cannot hold up the loop. What is left makes the socket readable again. */
#define REPORTS_AT_ONCE 16
/* Descriptors in flight count against our limit, so a sampler that reads none gets no more. */
#define UNREAD_BYTES_MAX 65536

static bool notify(const struct shim_session *shim, struct sampler_notice notice, int fd)
{
	int socket = shim->sampler->fd, unread = 0;

	notice.magic = STACKS_MAGIC;
	notice.shim = shim->number;
	if (fd >= 0 && ioctl(socket, SIOCOUTQ, &unread) == 0 && unread > UNREAD_BYTES_MAX)
		return false;
	return send_with_fd(socket, &notice, sizeof(notice), fd) >= 0;
}

void sampler_watch(const struct shim_session *sampler, struct shim_session *shim)
{
	/* Unlike a pid, it means the same in every PID namespace. */
	_cleanup_close_ int process = (int)syscall(SYS_pidfd_open, shim->process.pid, 0);

	shim->sampler = sampler;
	if (process >= 0 &&
	    notify(shim, (struct sampler_notice){ .type = NOTICE_PROCESS }, process))
		notify(shim, (struct sampler_notice){ .type = NOTICE_RING }, shim->ring.fd);
}

void sampler_ask_for_stacks(const struct shim_session *shim, uint64_t first_hitch)
{
	const struct ring *hitches = &shim->context->store->hitches;

	for (uint64_t at = MAX(first_hitch, hitches->begin); at < hitches->end; at++) {
		struct hitch *hitch = ring_at(hitches, at);
		struct sampler_notice notice = {
			.type = NOTICE_HITCH,
			.hitch = at,
			.start_ns = hitch->frame.start_ns,
			.swap_ns = hitch->frame.swap_ns,
			.end_ns = hitch->frame.end_ns,
			.median_ns = hitch->median_ns,
			.tid = (uint32_t)hitch->frame.own_tid,
			.cause = hitch->cause,
		};

		hitch->stacks.sampler = shim->sampler->number;
		hitch->stacks.is_awaited = notify(shim, notice, -1);
	}
}

bool sampler_send_client(const struct shim_session *shim, int fd)
{
	return notify(shim, (struct sampler_notice){ .type = NOTICE_PROFILE }, fd);
}

void sampler_forget_shim(const struct shim_session *shim)
{
	notify(shim, (struct sampler_notice){ .type = NOTICE_GONE }, -1);
}

void sampler_abandon_hitches(const struct shim_session *sampler)
{
	const struct ring *hitches = &sampler->context->store->hitches;

	for (uint64_t at = hitches->begin; at < hitches->end; at++) {
		struct hitch *hitch = ring_at(hitches, at);

		hitch->stacks.is_awaited &= hitch->stacks.sampler != sampler->number;
	}
}

/* A sampler can answer only what it was asked, and only once. */
static void keep_report(const struct shim_session *sampler, const struct stack_report *report,
			size_t size)
{
	struct store *store = sampler->context->store;
	struct hitch *hitch;

	if (report->hitch < store->hitches.begin || report->hitch >= store->hitches.end)
		return;
	hitch = ring_at(&store->hitches, report->hitch);
	if (hitch->stacks.sampler == sampler->number && hitch->stacks.is_awaited)
		stack_log_add(&store->stacks, hitch, report, size);
}

bool sampler_read(const struct shim_session *sampler)
{
	_cleanup_free_ struct stack_report *report = malloc(STACK_REPORT_SIZE_MAX + 1);

	for (int i = 0; report && i < REPORTS_AT_ONCE; i++) {
		ssize_t length =
			receive_without_lingering(sampler->fd, report, STACK_REPORT_SIZE_MAX + 1);

		if (length == -EAGAIN)
			break;
		if (length <= 0 || !stack_report_accept(report, (size_t)length))
			return false;
		keep_report(sampler, report, (size_t)length);
	}
	return report;
}
