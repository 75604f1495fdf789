/* Sets the environment variables that load the shim and the Vulkan layer. */
#include "client/launch/preload.h"

#include <inttypes.h>
#include <libgen.h>
#include <sys/random.h>

#include "client/install.h"
#include "common/protocol/control.h"
#include "common/protocol/overrides.h"
#include "common/protocol/socket-path.h"
#include "common/protocol/stacks.h"
#include "common/util/clock.h"

#define SHIM "libgpa-shim.so"
#define DEFAULT_DATA_DIRS "/usr/local/share:/usr/share"

/* The entry goes first, because a shim behind another interposer may never be called. */
static int prepend(const char *variable, const char *entry)
{
	const char *old = getenv(variable);
	size_t length = strlen(entry);
	_cleanup_free_ char *value = NULL;

	if (!old || !*old)
		return setenv(variable, entry, true);
	if (strncmp(old, entry, length) == 0 && (old[length] == '\0' || old[length] == ':'))
		return 0;
	value = malloc(length + strlen(old) + 2);
	if (!value)
		return -1;
	sprintf(value, "%s:%s", entry, old);
	return setenv(variable, value, true);
}

/* The program may change directory before its first frame. */
static int make_socket_absolute(void)
{
	char directory[SOCKET_PATH_SIZE], path[SOCKET_PATH_SIZE];
	const char *named = named_socket();

	if (!named || named[0] == '/' || !getcwd(directory, sizeof(directory)) ||
	    snprintf(path, sizeof(path), "%s/%s", directory, named) >= (int)sizeof(path))
		return 0;
	return setenv(SOCKET_VARIABLE, path, true);
}

/* The dynamic loader of each program puts its own architecture's name for $PLATFORM. */
static int add_shim(const char *directory)
{
	char path[PATH_MAX + 64];
	const char *below;

	snprintf(path, sizeof(path), "%s/platform/i686/" SHIM, directory);
	below = access(path, R_OK) == 0 ? "/platform/$PLATFORM" : "";
	/* LD_PRELOAD also splits at spaces, but the search path does not. */
	if (strchr(directory, ' ')) {
		snprintf(path, sizeof(path), "%s%s", directory, below);
		return prepend("LD_LIBRARY_PATH", path) < 0 ? -1 : prepend("LD_PRELOAD", SHIM);
	}
	snprintf(path, sizeof(path), "%s%s/" SHIM, directory, below);
	return prepend("LD_PRELOAD", path);
}

static int add_layer(const char *directory)
{
	const char *old = getenv("XDG_DATA_DIRS");
	char path[PATH_MAX + 64];

	snprintf(path, sizeof(path), "%s/share", directory);
	if ((!old || !*old) && setenv("XDG_DATA_DIRS", DEFAULT_DATA_DIRS, true) < 0)
		return -1;
	return prepend("XDG_DATA_DIRS", path) < 0 ? -1 : setenv("GPAD_VULKAN", "1", true);
}

int preload_shim(bool time_calls, struct client_error *error)
{
	char path[PATH_MAX];
	const char *directory;
	int r = install_find_shim(path, error);

	if (r < 0)
		return r;
	if (strpbrk(path, ":;"))
		return client_fail(error, -EINVAL,
				   "cannot preload %s: the loader would split it at ':' or ';'",
				   path);
	directory = dirname(path);
	if (add_shim(directory) < 0 || add_layer(directory) < 0 || make_socket_absolute() < 0 ||
	    (time_calls && setenv(TIME_CALLS_VARIABLE, "1", true) < 0))
		return fail_with_errno(error, "cannot change the environment");
	return 0;
}

int preload_overrides(uint32_t overrides, struct client_error *error)
{
	char number[16];

	snprintf(number, sizeof(number), "%" PRIu32, overrides);
	if (setenv(OVERRIDES_VARIABLE, number, true) < 0)
		return fail_with_errno(error, "cannot change the environment");
	return 0;
}

uint64_t preload_new_run(void)
{
	const char *text = getenv(RUN_VARIABLE);
	uint64_t outer = text ? strtoull(text, NULL, 16) & ~RUN_INNER_MASK : 0, run;
	uint32_t fresh;
	char number[17];

	if (getrandom(&fresh, sizeof(fresh), GRND_NONBLOCK) < 0)
		fresh = (uint32_t)monotonic_ns();
	fresh = MAX(fresh, 1);
	run = outer ? outer | fresh : (uint64_t)fresh << 32;
	snprintf(number, sizeof(number), "%016" PRIx64, run);
	setenv(RUN_VARIABLE, number, true);
	unsetenv(PTRACER_VARIABLE);
	return run;
}
