/* Calls to the guest's test GPU, with DRM's headers but without libdrm. */
#include "tests/programs/test-gpu/calls.h"

#include <drm.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "tests/programs/program.h"

#define PROPERTIES_MAX 64

/* It repeats an interrupted call, as libdrm does. */
static int call(int fd, unsigned long command, void *argument)
{
	int r;

	do
		r = ioctl(fd, command, argument);
	while (r < 0 && errno == EINTR);
	return r;
}

int test_gpu_open(const char *kind)
{
	char path[128];
	glob_t found;
	int fd;

	snprintf(path, sizeof(path), "/sys/devices/platform/" TEST_GPU_NAME "/drm/%s*", kind);
	if (glob(path, 0, NULL, &found) != 0)
		errx(EXIT_FAILURE, "the module " TEST_GPU_NAME " is not loaded");
	snprintf(path, sizeof(path), "/dev/dri%s", strrchr(found.gl_pathv[0], '/'));
	globfree(&found);
	fd = open(path, O_RDWR);
	REQUIRE(fd >= 0);
	return fd;
}

struct test_gpu_submit test_gpu_submit(int fd, struct test_gpu_submit job)
{
	REQUIRE(call(fd, DRM_IOCTL_TEST_GPU_SUBMIT, &job) == 0);
	return job;
}

uint64_t test_gpu_wait(int fd, uint32_t id)
{
	struct test_gpu_wait wait = { .id = id };

	if (call(fd, DRM_IOCTL_TEST_GPU_WAIT, &wait) == 0)
		return wait.ret_end_ns;
	REQUIRE(errno == ETIME);
	return 0;
}

int test_gpu_timed_fence(int fd, uint32_t delay_us)
{
	struct test_gpu_timed_fence fence = { .delay_us = delay_us };

	REQUIRE(call(fd, DRM_IOCTL_TEST_GPU_TIMED_FENCE, &fence) == 0);
	return fence.ret_fence;
}

static uint32_t add_framebuffer(int fd)
{
	const uint32_t size = TEST_GPU_DISPLAY_SIZE;
	struct drm_mode_create_dumb buffer = { .width = size, .height = size, .bpp = 32 };
	struct drm_mode_fb_cmd framebuffer = {
		.width = size, .height = size, .bpp = 32, .depth = 24
	};

	REQUIRE(call(fd, DRM_IOCTL_MODE_CREATE_DUMB, &buffer) == 0);
	framebuffer.handle = buffer.handle;
	framebuffer.pitch = buffer.pitch;
	REQUIRE(call(fd, DRM_IOCTL_MODE_ADDFB, &framebuffer) == 0);
	return framebuffer.fb_id;
}

static uint32_t find_property(int fd, uint32_t object, const char *name)
{
	uint32_t ids[PROPERTIES_MAX] = { 0 };
	uint64_t values[PROPERTIES_MAX];
	struct drm_mode_obj_get_properties list = { .props_ptr = (uintptr_t)ids,
						    .prop_values_ptr = (uintptr_t)values,
						    .count_props = PROPERTIES_MAX,
						    .obj_id = object };

	REQUIRE(call(fd, DRM_IOCTL_MODE_OBJ_GETPROPERTIES, &list) == 0);
	for (size_t i = 0; i < PROPERTIES_MAX && ids[i]; i++) {
		struct drm_mode_get_property property = { .prop_id = ids[i] };

		REQUIRE(call(fd, DRM_IOCTL_MODE_GETPROPERTY, &property) == 0);
		if (strcmp(property.name, name) == 0)
			return ids[i];
	}
	errx(EXIT_FAILURE, "the display has no property %s", name);
}

static void set_mode(const struct test_display *display, uint32_t connector_id)
{
	struct drm_mode_crtc crtc = { .set_connectors_ptr = (uintptr_t)&connector_id,
				      .count_connectors = 1,
				      .crtc_id = display->crtc,
				      .fb_id = display->framebuffers[0],
				      .mode_valid = 1 };

	/* Asking for no mode has the kernel look for them. */
	for (uint32_t count = 0; count <= 1; count++) {
		struct drm_mode_get_connector connector = { .modes_ptr = (uintptr_t)&crtc.mode,
							    .count_modes = count,
							    .connector_id = connector_id };

		REQUIRE(call(display->fd, DRM_IOCTL_MODE_GETCONNECTOR, &connector) == 0);
	}
	REQUIRE(call(display->fd, DRM_IOCTL_MODE_SETCRTC, &crtc) == 0);
}

struct test_display test_display_open(void)
{
	struct test_display display = { .fd = test_gpu_open("card") };
	struct drm_set_client_cap atomic = { DRM_CLIENT_CAP_ATOMIC, 1 };
	uint32_t connector = 0;
	struct drm_mode_card_res card = { .crtc_id_ptr = (uintptr_t)&display.crtc,
					  .connector_id_ptr = (uintptr_t)&connector,
					  .count_crtcs = 1,
					  .count_connectors = 1 };
	struct drm_mode_get_plane_res planes = { (uintptr_t)&display.plane, 1 };

	REQUIRE(call(display.fd, DRM_IOCTL_SET_CLIENT_CAP, &atomic) == 0);
	REQUIRE(call(display.fd, DRM_IOCTL_MODE_GETRESOURCES, &card) == 0);
	REQUIRE(call(display.fd, DRM_IOCTL_MODE_GETPLANERESOURCES, &planes) == 0);
	display.framebuffer_property = find_property(display.fd, display.plane, "FB_ID");
	for (size_t i = 0; i < 2; i++)
		display.framebuffers[i] = add_framebuffer(display.fd);
	set_mode(&display, connector);
	return display;
}

void test_display_request_flip(struct test_display *display, bool is_atomic)
{
	uint64_t framebuffer = display->framebuffers[++display->flip_count % 2];
	uint32_t property_count = 1;
	struct drm_mode_crtc_page_flip legacy = { .crtc_id = display->crtc,
						  .fb_id = (uint32_t)framebuffer,
						  .flags = DRM_MODE_PAGE_FLIP_EVENT };
	struct drm_mode_atomic atomic = {
		.flags = DRM_MODE_PAGE_FLIP_EVENT | DRM_MODE_ATOMIC_NONBLOCK,
		.count_objs = 1,
		.objs_ptr = (uintptr_t)&display->plane,
		.count_props_ptr = (uintptr_t)&property_count,
		.props_ptr = (uintptr_t)&display->framebuffer_property,
		.prop_values_ptr = (uintptr_t)&framebuffer,
	};

	if (is_atomic)
		REQUIRE(call(display->fd, DRM_IOCTL_MODE_ATOMIC, &atomic) == 0);
	else
		REQUIRE(call(display->fd, DRM_IOCTL_MODE_PAGE_FLIP, &legacy) == 0);
}

struct test_vblank test_display_await_flip(const struct test_display *display)
{
	struct pollfd readable = { .fd = display->fd, .events = POLLIN };
	struct drm_event_vblank event;

	REQUIRE(TEMP_FAILURE_RETRY(poll(&readable, 1, -1)) == 1);
	REQUIRE(read(display->fd, &event, sizeof(event)) == sizeof(event));
	REQUIRE(event.base.type == DRM_EVENT_FLIP_COMPLETE);
	return (struct test_vblank){ event.sequence,
				     event.tv_sec * NS_PER_S + event.tv_usec * NS_PER_US };
}
