/* Linked with EGL and opened with RTLD_LOCAL, so the program as a whole cannot see EGL. */
#include <dlfcn.h>
#include <stddef.h>

#include "tests/programs/fake-egl.h"

unsigned int plugin_swap(void *surface);
int plugin_can_see(const char *name);

unsigned int plugin_swap(void *surface)
{
	return eglSwapBuffers(NULL, surface);
}

int plugin_can_see(const char *name)
{
	return dlsym(RTLD_DEFAULT, name) != NULL;
}
