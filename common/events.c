#include "common/events.h"

const char *cause_name(enum cause cause)
{
	static const char *const names[CAUSES] = {
		[CAUSE_DRM_IOCTL] = "drm_ioctl",
		[CAUSE_PRESENT] = "present",
		[CAUSE_CPU] = "cpu",
		[CAUSE_CPU_WAIT] = "cpu_wait",
		[CAUSE_DISK_IO] = "disk_io",
		[CAUSE_SLEEP] = "sleep",
		[CAUSE_UNKNOWN] = "unknown",
	};

	return names[cause];
}

const char *swap_call_name(enum swap_call call)
{
	static const char *const names[SWAP_CALLS] = {
		[SWAP_GLX] = "glXSwapBuffers",
		[SWAP_EGL] = "eglSwapBuffers",
		[SWAP_EGL_DAMAGE_KHR] = "eglSwapBuffersWithDamageKHR",
		[SWAP_EGL_DAMAGE_EXT] = "eglSwapBuffersWithDamageEXT",
	};

	return names[call];
}
