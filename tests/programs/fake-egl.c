#include "tests/programs/fake-egl.h"

#include <errno.h>
#include <string.h>

#include "tests/programs/program.h"

_Atomic int fake_swaps;
int fake_damage[2];

static unsigned int swap(void *display, void *surface)
{
	if (display)
		sleep_ns((uintptr_t)display * NS_PER_MS);
	fake_swaps++;
	errno = EDOM; /* for the caller to find again */
	return surface != NULL;
}

static unsigned int swap_with_damage(void *display, void *surface, const int *rects, int count)
{
	fake_damage[0] = count;
	fake_damage[1] = rects[0];
	/* Through the loader, as one layer of a driver calls the next. */
	return eglSwapBuffers(display, surface);
}

unsigned int eglSwapBuffers(void *display, void *surface)
{
	return swap(display, surface);
}

void *eglGetProcAddress(const char *name)
{
	if (strcmp(name, "eglSwapBuffers") == 0)
		return swap;
	return strstr(name, "eglSwapBuffersWithDamage") ? swap_with_damage : NULL;
}
