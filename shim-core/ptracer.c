/* Lets the run's stack sampler trace this process, where Yama allows only its ancestors to. */
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/protocol/stacks.h"
#include "common/util/macros.h"
#include "shim-core/sandbox.h"
#include "shim-core/shim.h"

static unsigned long sampler;

/* The variable can outlive its run, and the pid can mean another process in this PID namespace. */
static bool sampler_is_there(void)
{
	char path[48], name[sizeof(STACK_SAMPLER_NAME "\n") + 1] = "";
	_cleanup_close_ int fd = -1;

	snprintf(path, sizeof(path), "/proc/%lu/comm", sampler);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	return read(fd, name, sizeof(name) - 1) > 0 && strcmp(name, STACK_SAMPLER_NAME "\n") == 0;
}

static void name_ptracer(void)
{
	KEEP_ERRNO_IN_SCOPE;
	NO_CANCELLATION_IN_SCOPE;

	if (!sampler)
		return;
	SYSTEM_CALLS_OR_RETURN();
	if (sampler_is_there())
		prctl(PR_SET_PTRACER, sampler, 0, 0, 0);
}

/* A process has one such tracer. This comes first, so that the program's own choice replaces it. */
__attribute__((constructor)) static void read_request(void)
{
	KEEP_ERRNO_IN_SCOPE;
	const char *text = secure_getenv(PTRACER_VARIABLE);

	sampler = text ? strtoul(text, NULL, 10) : 0;
	name_ptracer();
}

AFTER_FORK(name_ptracer)
