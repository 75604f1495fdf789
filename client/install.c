/* Searches for the daemon, the shim, the shader compiler and the stack sampler. */
#include "client/install.h"

#include <libgen.h>

#include "common/protocol/compiler.h"
#include "common/protocol/stacks.h"

/* Beside the running program, then relative to it for a moved prefix, then as configured. */
static int find(const char *name, const char *relative, const char *configured,
		char path[static PATH_MAX], struct client_error *error)
{
	char self[PATH_MAX];
	const char *beside = realpath("/proc/self/exe", self) ? dirname(self) : configured;
	const char *const places[][2] = { { beside, "." },
					  { beside, relative },
					  { configured, "." } };

	for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
		char candidate[2 * PATH_MAX];

		snprintf(candidate, sizeof(candidate), "%s/%s/%s", places[i][0], places[i][1],
			 name);
		if (realpath(candidate, path))
			return 0;
	}
	return client_fail(error, -ENOENT, "cannot find %s in %s or in %s: install gpad again",
			   name, beside, configured);
}

int install_find_daemon(char path[static PATH_MAX], struct client_error *error)
{
	return find("gpad", "../sbin", BINDIR, path, error);
}

int install_find_shim(char path[static PATH_MAX], struct client_error *error)
{
	return find("libgpa-shim.so", "../lib/gpad", PKGLIBDIR, path, error);
}

int install_find_compiler(char path[static PATH_MAX], struct client_error *error)
{
	return find(COMPILER_NAME, "../lib/gpad", PKGLIBDIR, path, error);
}

int install_find_stack_sampler(char path[static PATH_MAX], struct client_error *error)
{
	return find(STACK_SAMPLER_NAME, "../lib/gpad", PKGLIBDIR, path, error);
}
