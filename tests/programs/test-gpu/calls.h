/* Calls to the guest's test GPU. Each ends the program when it fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "tests/test-gpu/uapi.h"

/* Opens its node whose name begins so: "render" or "card". */
int test_gpu_open(const char *kind);

/* Returns the arguments with ret_id, and with ret_fence if the flags ask for one. */
struct test_gpu_submit test_gpu_submit(int fd, struct test_gpu_submit job);

/* Waits for that job, or with 0 for the file's last. Returns when it ended, or 0 if it was reset.
 */
uint64_t test_gpu_wait(int fd, uint32_t id);

/* Returns a sync_file whose fence is no job's, and signals after that time. */
int test_gpu_timed_fence(int fd, uint32_t delay_us);

struct test_display {
	int fd;
	uint32_t crtc, plane, framebuffer_property;
	uint32_t framebuffers[2];
	unsigned int flip_count;
};

struct test_vblank {
	uint32_t sequence;
	uint64_t time_ns;
};

/* Sets the mode. The module needs refresh_hz, and only one process can have the display. */
struct test_display test_display_open(void);

/* Asks for a flip at the next vblank, by DRM_IOCTL_MODE_ATOMIC or DRM_IOCTL_MODE_PAGE_FLIP. */
void test_display_request_flip(struct test_display *display, bool is_atomic);

/* Waits in poll() for the flip's event. */
struct test_vblank test_display_await_flip(const struct test_display *display);

static inline struct test_vblank test_display_flip(struct test_display *display, bool is_atomic)
{
	test_display_request_flip(display, is_atomic);
	return test_display_await_flip(display);
}
