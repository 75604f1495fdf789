/*
 * fragile FRAMES DELAY_MS [FRAME:WAY...]
 *
 * Its long frames do what a tracer can upset; see plan.h, and the ways at the end of this file.
 * Most alternate quickly between computing and a system call that a stop would cut short. Each such
 * fault is a line on stderr, and the last line of output counts calls, stops and faults. The other
 * ways end the program or its thread in the middle of a hitch. For example:
 *
 *   gpactl run fragile 60 1000 30:epoll_wait 40:write 50:signals
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include "tests/programs/fakes/egl.h"
#include "tests/programs/stacks/plan.h"

#define TIMEOUT_NS (200 * NS_PER_US)
#define LARGE 262144
#define PIECE 32768
/* A prime, so that bytes which are lost or repeated put the rest out of step. */
#define PERIOD 251
#define LOST_SIGNAL_MS 20000
#define EXIT_IN_HITCH 42

static _Atomic unsigned long calls, interrupted, early, short_counts, wrong_bytes, wrong_signals;
static unsigned long stops;
static unsigned char pattern[LARGE + PERIOD], buffer[LARGE];
static int epoll, semaphores, zero, urandom, silent[2], full[2];
static uint64_t call_start_ns;

/* A pipe or socket that carries the pattern without end, with a slow thread at its far end. */
static struct stream {
	int ends[2];
	size_t phase;
} out_pipe, out_socket, in_socket;

static void fault(_Atomic unsigned long *count, const char *call, const char *what, long result)
{
	(*count)++;
	warnx("%s: %s (%ld)", call, what, result);
}

/* The call must time out, with that errno or else with 0, and no sooner than it was told to. */
static void check_timeout(const char *call, long result, int error, uint64_t timeout_ns)
{
	if (result < 0 && errno == EINTR)
		fault(&interrupted, call, "EINTR", result);
	else if (result < 0 ? errno != error : result != 0 || error != 0)
		fault(&early, call, "did not time out", result < 0 ? -errno : result);
	else if (monotonic_ns() - call_start_ns < timeout_ns)
		fault(&early, call, "returned early", result);
}

/* Returns how many bytes were moved. */
static size_t check_count(const char *call, ssize_t result, ssize_t wanted)
{
	if (result < 0 && errno == EINTR)
		fault(&interrupted, call, "EINTR", result);
	else if (result != wanted)
		fault(&short_counts, call, "wrong count", result < 0 ? -errno : result);
	return result < 0 ? 0 : (size_t)result;
}

static void check_pattern(const char *call, size_t *phase, const void *data, size_t size)
{
	if (memcmp(data, pattern + *phase, size) != 0)
		fault(&wrong_bytes, call, "wrong bytes", (long)size);
	*phase = (*phase + size) % PERIOD;
}

static void *read_slowly(void *userdata)
{
	const struct stream *stream = userdata;
	unsigned char piece[PIECE];
	size_t phase = 0;

	for (ssize_t size; (size = read(stream->ends[0], piece, PIECE)) > 0; sleep_ns(NS_PER_US))
		check_pattern("the reader", &phase, piece, (size_t)size);
	err(EXIT_FAILURE, "the reader");
}

static void *write_slowly(void *userdata)
{
	const struct stream *stream = userdata;

	for (size_t phase = 0;; sleep_ns(NS_PER_US)) {
		ssize_t size = write(stream->ends[1], pattern + phase, PIECE);

		phase = (phase + check_count("the writer", size, PIECE)) % PERIOD;
	}
	return NULL;
}

static void call_epoll_wait(void)
{
	struct epoll_event event;

	check_timeout("epoll_wait", epoll_wait(epoll, &event, 1, 1), 0, NS_PER_MS);
}

static sigset_t only(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

static void call_sigtimedwait(void)
{
	const struct timespec timeout = ns_to_timespec(TIMEOUT_NS);
	const sigset_t set = only(SIGUSR2);

	check_timeout("sigtimedwait", sigtimedwait(&set, NULL, &timeout), EAGAIN, TIMEOUT_NS);
}

static void call_semtimedop(void)
{
	const struct timespec timeout = ns_to_timespec(TIMEOUT_NS);
	struct sembuf take = { .sem_op = -1 };

	check_timeout("semtimedop", semtimedop(semaphores, &take, 1, &timeout), EAGAIN, TIMEOUT_NS);
}

static void call_nanosleep(void)
{
	const struct timespec timeout = ns_to_timespec(TIMEOUT_NS);

	check_timeout("nanosleep", nanosleep(&timeout, NULL), 0, TIMEOUT_NS);
}

static void call_poll(void)
{
	check_timeout("poll", poll(&(struct pollfd){ silent[0], POLLIN, 0 }, 1, 1), 0, NS_PER_MS);
}

static void call_select(void)
{
	struct timeval timeout = { .tv_usec = TIMEOUT_NS / NS_PER_US };

	check_timeout("select", select(0, NULL, NULL, NULL, &timeout), 0, TIMEOUT_NS);
}

/* A socket's timeout is counted in ticks, and may end early by itself. */
static void call_recv_timeout(void)
{
	check_timeout("recv with SO_RCVTIMEO", recv(silent[0], buffer, 1, 0), EAGAIN, 0);
}

static void call_send_timeout(void)
{
	check_timeout("send with SO_SNDTIMEO", send(full[0], buffer, PIECE, 0), EAGAIN, 0);
}

static void call_recv_waitall(void)
{
	size_t size =
		check_count("recv", recv(in_socket.ends[0], buffer, LARGE, MSG_WAITALL), LARGE);

	check_pattern("recv", &in_socket.phase, buffer, size);
}

static void check_sent(const char *call, struct stream *stream, ssize_t result)
{
	stream->phase = (stream->phase + check_count(call, result, LARGE)) % PERIOD;
}

#define THREE_PARTS(data) \
	((struct iovec[]){ { (data), 1000 }, \
			   { (data) + 1000, LARGE / 2 }, \
			   { (data) + 1000 + LARGE / 2, LARGE / 2 - 1000 } })

static void call_write(void)
{
	check_sent("write", &out_pipe, write(out_pipe.ends[1], pattern + out_pipe.phase, LARGE));
}

static void call_writev(void)
{
	check_sent("writev", &out_pipe,
		   writev(out_pipe.ends[1], THREE_PARTS(pattern + out_pipe.phase), 3));
}

static void call_send(void)
{
	check_sent("send", &out_socket,
		   send(out_socket.ends[1], pattern + out_socket.phase, LARGE, 0));
}

static void call_sendmsg(void)
{
	const struct msghdr message = { .msg_iov = THREE_PARTS(pattern + out_socket.phase),
					.msg_iovlen = 3 };

	check_sent("sendmsg", &out_socket, sendmsg(out_socket.ends[1], &message, 0));
}

/* The buffer held the pattern, of which no page's end may be left. */
static void check_overwritten(const char *call, ssize_t result)
{
	size_t size = check_count(call, result, LARGE);

	for (size_t end = 4096; end <= size; end += 4096)
		if (memcmp(buffer + end - 16, pattern + end - 16, 16) == 0)
			fault(&wrong_bytes, call, "bytes were left out", (long)end);
	memcpy(buffer, pattern, LARGE);
}

static void call_read_urandom(void)
{
	check_overwritten("read of /dev/urandom", read(urandom, buffer, LARGE));
}

static void call_read_zero(void)
{
	check_overwritten("read of /dev/zero", read(zero, buffer, LARGE));
}

static void call_getrandom(void)
{
	check_overwritten("getrandom", getrandom(buffer, LARGE, 0));
}

/* A thread that only computes gives up its CPU for nothing but a stop. */
static unsigned long sleeps(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return (unsigned long)usage.ru_nvcsw;
}

/*
 * A thread that is seen computing must often be in the call by the time it stops. Now and then it
 * computes for longer, so that a sampler which looks twice also finds it running.
 */
static NOINLINE void alternate(void (*call)(void), uint64_t ns)
{
	static unsigned int seed;

	memcpy(buffer, pattern, LARGE);
	REPEAT_FOR(ns) {
		unsigned long most = rand_r(&seed) % 16 ? 100000 : 4000000, before = sleeps();

		PLANT(COMPUTE((unsigned long)rand_r(&seed) % most));
		stops += sleeps() - before;
		call_start_ns = monotonic_ns();
		call();
		calls++;
	}
}

/* The first of the two signals arrives at any moment, and the second only in the wait. */
#define ANY_TIME_SIGNAL SIGRTMIN
#define WAKING_SIGNAL (SIGRTMIN + 1)

static _Atomic int received[2], misnumbered;
static sem_t wants_signals;
static pthread_t drawing_thread;

static void count_signal(int signal, siginfo_t *info, void *context)
{
	misnumbered += info->si_code != SI_QUEUE ||
		       info->si_value.sival_int != received[signal == WAKING_SIGNAL];
	received[signal == WAKING_SIGNAL]++;
}

static void *send_signals(void *unused)
{
	for (union sigval serial = { 0 }; sem_wait(&wants_signals) == 0; serial.sival_int++) {
		pthread_sigqueue(drawing_thread, ANY_TIME_SIGNAL, serial);
		sleep_ns(50 * NS_PER_US);
		pthread_sigqueue(drawing_thread, WAKING_SIGNAL, serial);
	}
	return NULL;
}

static void call_signals(void)
{
	const sigset_t others = only(ANY_TIME_SIGNAL);
	int expected = received[1] + 1, result;
	struct epoll_event event;

	sem_post(&wants_signals);
	COMPUTE(50000);
	result = epoll_pwait(epoll, &event, 1, LOST_SIGNAL_MS, &others);
	if (result != -1 || errno != EINTR)
		fault(&wrong_signals, "epoll_pwait", "a signal did not interrupt it", result);
	else if (received[0] != expected || received[1] != expected || misnumbered)
		fault(&wrong_signals, "epoll_pwait", "a signal is missing or repeated", expected);
}

#define CALLS(X) \
	X(epoll_wait) \
	X(sigtimedwait) \
	X(nanosleep) \
	X(poll) \
	X(select) \
	X(recv_timeout) \
	X(send_timeout) \
	X(recv_waitall) \
	X(write) \
	X(writev) \
	X(send) \
	X(sendmsg) \
	X(read_urandom) \
	X(read_zero) \
	X(getrandom) \
	X(signals)

#define DEFINE_WAY(name) \
	static void plant_##name(uint64_t ns) \
	{ \
		alternate(call_##name, ns); \
	}
CALLS(DEFINE_WAY)

/* A semaphore outlives its process, so it is there only while it is used. */
static void plant_semtimedop(uint64_t ns)
{
	semaphores = semget(IPC_PRIVATE, 1, 0600);
	REQUIRE(semaphores >= 0);
	alternate(call_semtimedop, ns);
	semctl(semaphores, 0, IPC_RMID);
}

static NOINLINE void plant_cpu(uint64_t ns)
{
	PLANT(COMPUTE_FOR(ns));
}

static void plant_exit(uint64_t ns)
{
	plant_cpu(ns);
	exit(EXIT_IN_HITCH);
}

static void plant_trap(uint64_t ns)
{
	plant_cpu(ns);
	raise(SIGTRAP);
}

static void plant_segfault(uint64_t ns)
{
	plant_cpu(ns);
	*(volatile char *)"read-only" = 0;
}

/* The new program has a hitch of its own. */
static void plant_exec(uint64_t ns)
{
	plant_cpu(ns);
	execl("/proc/self/exe", "fragile", "33", "200", "30:cpu", NULL);
	err(EXIT_FAILURE, "exec");
}

static void *outlive(void *unused)
{
	pthread_join(drawing_thread, NULL);
	plant_exit(100 * NS_PER_MS);
	return NULL;
}

static void start_thread(void *(*work)(void *), void *userdata)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, work, userdata) == 0);
}

static void plant_thread_exit(uint64_t ns)
{
	start_thread(outlive, NULL);
	plant_cpu(ns);
	pthread_exit(NULL);
}

static void open_sockets(int *ends, int option, const void *value, socklen_t size)
{
	REQUIRE(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0);
	for (int i = 0; i < 2; i++)
		REQUIRE(setsockopt(ends[i], SOL_SOCKET, option, value, size) == 0);
}

static void open_descriptors(void)
{
	const struct timeval timeout = { .tv_usec = 1000 };
	const int room = PIECE;

	epoll = epoll_create1(EPOLL_CLOEXEC);
	zero = open("/dev/zero", O_RDONLY | O_CLOEXEC);
	urandom = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	REQUIRE(epoll >= 0 && zero >= 0 && urandom >= 0 && pipe2(out_pipe.ends, O_CLOEXEC) == 0);
	open_sockets(silent, SO_RCVTIMEO, &timeout, sizeof(timeout));
	open_sockets(full, SO_SNDTIMEO, &timeout, sizeof(timeout));
	open_sockets(out_socket.ends, SO_SNDBUF, &room, sizeof(room));
	open_sockets(in_socket.ends, SO_SNDBUF, &room, sizeof(room));
	while (send(full[0], buffer, PIECE, MSG_DONTWAIT) > 0)
		;
}

static void prepare_signals(void)
{
	const struct sigaction action = { .sa_sigaction = count_signal, .sa_flags = SA_SIGINFO };
	const sigset_t waking = only(WAKING_SIGNAL);

	sigprocmask(SIG_SETMASK, &waking, NULL);
	sigaction(ANY_TIME_SIGNAL, &action, NULL);
	sigaction(WAKING_SIGNAL, &action, NULL);
	sem_init(&wants_signals, 0, 0);
	drawing_thread = pthread_self();
}

static void swap(void)
{
	eglSwapBuffers(NULL, buffer);
}

#define WAY(name) { #name, plant_##name },

int main(int argc, char **argv)
{
	/* clang-format off */
	static const struct way ways[] = {
		CALLS(WAY) WAY(semtimedop) WAY(cpu)
		WAY(exit) WAY(trap) WAY(segfault) WAY(exec) WAY(thread_exit) { 0 },
	};
	/* clang-format on */

	for (size_t i = 0; i < sizeof(pattern); i++)
		pattern[i] = (unsigned char)(i % PERIOD);
	open_descriptors();
	prepare_signals();
	start_thread(read_slowly, &out_pipe);
	start_thread(read_slowly, &out_socket);
	start_thread(write_slowly, &in_socket);
	start_thread(send_signals, NULL);
	run_plan(argv + 1, ways, swap);
	printf("{\"calls\": %lu, \"stops\": %lu, \"faults\": {\"interrupted\": %lu, \"early\": "
	       "%lu, "
	       "\"short_counts\": %lu, \"wrong_bytes\": %lu, \"wrong_signals\": %lu}}\n",
	       calls, stops, interrupted, early, short_counts, wrong_bytes, wrong_signals);
	return EXIT_SUCCESS;
}
