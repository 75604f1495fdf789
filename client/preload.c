#include "client/preload.h"

#include "client/install.h"
#include "common/socket-path.h"

/* First, because a shim behind another interposer may never be called. */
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

int preload_shim(struct client_error *error)
{
	char path[PATH_MAX];
	const char *entry = path;
	int r = install_find_shim(path, error);

	if (r < 0)
		return r;
	if (strpbrk(path, ":;"))
		return client_fail(error, -EINVAL,
				   "cannot preload %s: the loader would split it at ':' or ';'",
				   path);
	/* LD_PRELOAD also splits at spaces, but the search path does not. */
	if (strchr(path, ' ')) {
		char *slash = strrchr(path, '/');

		*slash = '\0';
		entry = slash + 1;
		r = prepend("LD_LIBRARY_PATH", path);
	}
	if (r < 0 || prepend("LD_PRELOAD", entry) < 0 || make_socket_absolute() < 0)
		return client_fail(error, -ENOMEM, "cannot change the environment: %s",
				   strerror(errno));
	return 0;
}
