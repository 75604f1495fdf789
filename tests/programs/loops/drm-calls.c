/*
 * Makes known DRM ioctls, and prints how many nanoseconds each took.
 *   drm-calls burst NODE COUNT [GAP_MS]  DRM_IOCTL_GET_CAP
 *   drm-calls sweep NODE                 each of the 256 numbers once, and a terminal's ioctl
 *   drm-calls version NODE COUNT         DRM_IOCTL_VERSION, which a 32-bit caller gets converted
 *   drm-calls fault NODE COUNT           DRM_IOCTL_GET_CAP, its argument paged in from a slow disk
 *   drm-calls wait MS                    one DRM_IOCTL_VIRTGPU_WAIT of that length
 *   drm-calls getppid COUNT              no ioctl at all, for comparison
 *   drm-calls pipe COUNT                 FIONREAD on a pipe, likewise
 */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <drm.h>

#include "tests/programs/driver-wait.h"
#include "tests/programs/program.h"

static uint64_t burst(int fd, uint64_t count, uint64_t gap_ns)
{
	struct drm_get_cap cap = { .capability = DRM_CAP_PRIME };
	uint64_t start_ns = monotonic_ns();

	REQUIRE(count > 0);
	for (uint64_t i = 0; i < count; i++) {
		REQUIRE(ioctl(fd, DRM_IOCTL_GET_CAP, &cap) == 0);
		if (gap_ns)
			sleep_ns(gap_ns);
	}
	return (monotonic_ns() - start_ns) / count;
}

/* With no argument they all fail or do nothing, but each one passes through drm_ioctl(). */
static uint64_t sweep(int fd)
{
	uint64_t start_ns = monotonic_ns();

	REQUIRE(!isatty(fd));
	for (unsigned int i = 0; i < 256; i++)
		ioctl(fd, DRM_IO(i));
	return (monotonic_ns() - start_ns) / 256;
}

static uint64_t ask_version(int fd, uint64_t count)
{
	uint64_t start_ns = monotonic_ns();

	REQUIRE(count > 0);
	for (uint64_t i = 0; i < count; i++)
		REQUIRE(ioctl(fd, DRM_IOCTL_VERSION, &(struct drm_version){ 0 }) == 0);
	return (monotonic_ns() - start_ns) / count;
}

/* The argument lies across two pages, so each call waits for the disk twice. */
static uint64_t fault(int fd, uint64_t count)
{
	const size_t page = 4096, size = 2 * page * count;
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE,
			   open("/dev/vdb", O_RDONLY), 64 << 20);
	uint64_t start_ns = monotonic_ns();

	REQUIRE(count > 0 && pages != MAP_FAILED && madvise(pages, size, MADV_RANDOM) == 0);
	for (uint64_t i = 0; i < count; i++)
		ioctl(fd, DRM_IOCTL_GET_CAP, pages + (2 * i + 1) * page - 8);
	return (monotonic_ns() - start_ns) / count;
}

static uint64_t call_getppid(uint64_t count)
{
	uint64_t start_ns = monotonic_ns();

	REQUIRE(count > 0);
	for (uint64_t i = 0; i < count; i++)
		REQUIRE(getppid() >= 0);
	return (monotonic_ns() - start_ns) / count;
}

static uint64_t ask_pipe(uint64_t count)
{
	uint64_t start_ns = monotonic_ns();
	int ends[2], unread;

	REQUIRE(count > 0 && pipe(ends) == 0);
	for (uint64_t i = 0; i < count; i++)
		REQUIRE(ioctl(ends[0], FIONREAD, &unread) == 0);
	return (monotonic_ns() - start_ns) / count;
}

int main(int argc, char **argv)
{
	uint64_t ns;

	REQUIRE(argc >= 3);
	if (strcmp(argv[1], "wait") == 0) {
		driver_wait_prepare();
		ns = driver_wait(number(argv[2]) * NS_PER_MS);
	} else if (strcmp(argv[1], "getppid") == 0) {
		ns = call_getppid(number(argv[2]));
	} else if (strcmp(argv[1], "pipe") == 0) {
		ns = ask_pipe(number(argv[2]));
	} else if (argc == 4 && strcmp(argv[1], "burst") != 0) {
		ns = (strcmp(argv[1], "fault") == 0 ? fault : ask_version)(open(argv[2], O_RDWR),
									   number(argv[3]));
	} else {
		int fd = open(argv[2], O_RDWR);

		REQUIRE(fd >= 0);
		ns = argc == 3 ? sweep(fd)
			       : burst(fd, number(argv[3]),
				       argc > 4 ? number(argv[4]) * NS_PER_MS : 0);
	}
	printf("%" PRIu64 "\n", ns);
	return EXIT_SUCCESS;
}
