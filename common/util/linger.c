/* Interrupts a close() that lingers, with a signal from a repeating timer. */
#include "common/util/linger.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "common/util/clock.h"
#include "common/util/macros.h"

#define GAP_NS NS_PER_MS

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid
#endif

static timer_t timer;
static bool has_timer;

static void on_signal(int number)
{
}

static void create_timer(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGRTMIN };
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_RESTART };

	event.sigev_notify_thread_id = gettid();
	has_timer = sigaction(SIGRTMIN, &action, NULL) == 0 &&
		    timer_create(CLOCK_MONOTONIC, &event, &timer) == 0;
}

static void set_gap(uint64_t gap_ns)
{
	struct timespec gap = ns_to_timespec(gap_ns);
	int saved = errno;

	if (has_timer)
		timer_settime(timer, 0, &(struct itimerspec){ gap, gap }, NULL);
	errno = saved;
}

void linger_guard_begin(void)
{
	if (!has_timer)
		create_timer();
	set_gap(GAP_NS);
}

void linger_guard_end(void)
{
	set_gap(0);
}

void close_without_lingering(int fd)
{
	if (fd < 0)
		return;
	linger_guard_begin();
	close(fd);
	linger_guard_end();
}

ssize_t receive_without_lingering(int fd, void *data, size_t size)
{
	ssize_t length;

	/* A peer that exits with our messages unread is reported before what it sent. */
	do {
		linger_guard_begin();
		length = recv(fd, data, size, MSG_DONTWAIT);
		linger_guard_end();
	} while (length < 0 && errno == ECONNRESET);
	return length < 0 ? negative_errno() : length;
}
