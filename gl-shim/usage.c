#include "gl-shim/usage.h"

#include <fcntl.h>
#include <sys/resource.h>

#include "common/clock.h"
#include "common/macros.h"
#include "gl-shim/shim.h"

/* A reading takes five system calls, so fast programs get one only every so many frames. */
#define READING_GAP_NS (5 * NS_PER_MS)

static SHIM_THREAD_LOCAL struct usage_reading latest;
static SHIM_THREAD_LOCAL long latest_switches;

/* Opened each time: a descriptor that we kept could be closed, or replaced, by the program. */
static bool read_cpu_wait(uint64_t *ret)
{
	NO_CANCELLATION_IN_SCOPE;
	_cleanup_close_ int fd = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
	char text[96];
	ssize_t length = fd < 0 ? -1 : read(fd, text, sizeof(text)), i = 0;

	/* "cpu wait slices", or "0 0 0" from a kernel that does not count. */
	if (length <= 0 || text[0] == '0')
		return false;
	while (i < length && text[i] != ' ')
		i++;
	*ret = 0;
	while (++i < length && text[i] != ' ')
		*ret = *ret * 10 + (uint64_t)(text[i] - '0');
	return true;
}

const struct usage_reading *usage_latest(uint64_t now_ns)
{
	struct rusage usage = { 0 };

	if (now_ns - latest.time_ns < READING_GAP_NS)
		return &latest;
	latest.time_ns = now_ns;
	latest.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	getrusage(RUSAGE_THREAD, &usage);
	latest.disk_reads = (uint64_t)usage.ru_inblock + (uint64_t)usage.ru_majflt;
	/* A thread that kept its CPU has not waited for one, which saves the dearest read. */
	if (!latest.has_cpu_wait || usage.ru_nvcsw + usage.ru_nivcsw != latest_switches)
		latest.has_cpu_wait = read_cpu_wait(&latest.cpu_wait_ns);
	latest_switches = usage.ru_nvcsw + usage.ru_nivcsw;
	return &latest;
}

static uint32_t growth(uint64_t from, uint64_t to, uint64_t unit)
{
	return (uint32_t)MIN(SUB_OR_ZERO(to, from) / unit, THREAD_WAIT_UNKNOWN - 1);
}

struct thread_usage usage_between(const struct usage_reading *from, const struct usage_reading *to)
{
	return (struct thread_usage){
		.span_us = growth(from->time_ns, to->time_ns, NS_PER_US),
		.cpu_us = growth(from->cpu_ns, to->cpu_ns, NS_PER_US),
		.cpu_wait_us = from->has_cpu_wait && to->has_cpu_wait
				       ? growth(from->cpu_wait_ns, to->cpu_wait_ns, NS_PER_US)
				       : THREAD_WAIT_UNKNOWN,
		.disk_reads = growth(from->disk_reads, to->disk_reads, 1),
	};
}

void usage_forget(void)
{
	latest = (struct usage_reading){ 0 };
}
