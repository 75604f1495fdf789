#include "gl-shim/sandbox.h"

#include <fcntl.h>
#include <link.h>
#include <stdint.h>
#include <string.h>

#include "common/macros.h"
#include "gl-shim/shim.h"

#define UNREADABLE 0

static uint64_t at_load = UNREADABLE;

static SHIM_THREAD_LOCAL enum {
	NOT_LOOKED_AT,
	FREE,
	SANDBOXED
} state;

/*
 * A 1, and then the digits of the lines Seccomp and Seccomp_filters. A filter can kill for asking
 * with prctl(), but has to let a graphics driver try to open files.
 */
static uint64_t read_filters(void)
{
	NO_CANCELLATION_IN_SCOPE;
	static const char key[] = "\nSeccomp";
	_cleanup_close_ int fd = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
	uint64_t digits = 1;
	size_t matched = 0;
	char text[1024];
	ssize_t length;

	if (fd < 0)
		return errno == EMFILE || errno == ENFILE ? at_load : UNREADABLE;
	while ((length = read(fd, text, sizeof(text))) > 0)
		for (const char *at = text; at < text + length; at++) {
			if (*at == '\n')
				matched = 1;
			else if (key[matched])
				matched = *at == key[matched] ? matched + 1 : 0;
			else if (*at >= '0' && *at <= '9')
				digits = digits * 10 + (uint64_t)(*at - '0');
		}
	return digits;
}

__attribute__((constructor)) static void note_filters(void)
{
	KEEP_ERRNO_IN_SCOPE;

	at_load = read_filters();
}

static int is_wines(struct dl_phdr_info *library, size_t size, void *unused)
{
	return strstr(library->dlpi_name, "/ntdll.so") != NULL;
}

RARE_CODE bool sandbox_is_on_now(void)
{
	/* A sandbox can also hide the file. Wine's filter only catches Windows code's calls. */
	return at_load != UNREADABLE && read_filters() != at_load &&
	       !dl_iterate_phdr(is_wines, NULL);
}

SWAP_CODE bool sandbox_is_on(void)
{
	if (state == NOT_LOOKED_AT) {
		KEEP_ERRNO_IN_SCOPE;

		state = sandbox_is_on_now() ? SANDBOXED : FREE;
	}
	return state == SANDBOXED;
}

bool sandbox_was_found(void)
{
	return state == SANDBOXED;
}

static void look_again(void)
{
	state = NOT_LOOKED_AT;
}

AFTER_FORK(look_again)
