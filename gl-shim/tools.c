#include "gl-shim/tools.h"

#include <inttypes.h>
#include <sys/socket.h>

#include "common/tools-protocol.h"
#include "gl-shim/control.h"
#include "gl-shim/describe.h"
#include "gl-shim/loader.h"
#include "gl-shim/sandbox.h"

SWAP_DATA const struct tools *_Atomic loaded_tools;

static _Atomic unsigned int spells;

static SHIM_THREAD_LOCAL struct {
	const void *thunk, *real;
} diverted;

static struct {
	_Atomic bool is_due;
	uint32_t overrides;
	struct own_fd client;
} start;

/* Now, because the program may clear its environment, or reuse the descriptor's number. */
__attribute__((constructor)) static void read_requests(void)
{
	KEEP_ERRNO_IN_SCOPE;
	const char *overrides = secure_getenv(OVERRIDES_VARIABLE);
	char *client = secure_getenv(CLIENT_VARIABLE);
	int fd = client ? (int)strtol(client, &client, 10) : 0;
	struct stat st;

	start.overrides = overrides ? (uint32_t)strtoul(overrides, NULL, 10) & ALL_OVERRIDES : 0;
	if (fd > 0 && *client == ':' && fstat(fd, &st) == 0 && S_ISSOCK(st.st_mode) &&
	    st.st_ino == strtoumax(client + 1, NULL, 10))
		start.client = (struct own_fd){ fd, st.st_dev, st.st_ino };
	start.is_due = start.overrides || start.client.fd;
}

static const struct context *own_context(void)
{
	return current_context;
}

static unsigned int inside(void)
{
	return (shim_thread.in_begin ? INSIDE_BEGIN : 0) | (shim_thread.in_list ? INSIDE_LIST : 0);
}

static const struct slot **detoured_slot(void)
{
	return &shim_thread.slot;
}

static uint64_t last_frame(void)
{
	return shim_thread.last_frame;
}

static void open_library(void)
{
	static const struct shim_services services = {
		.functions = functions,
		.function_names = function_names,
		.function_wrappers = function_wrappers,
		.contexts = contexts,
		.spells = &spells,
		.context = own_context,
		.driver = context_driver,
		.inside = inside,
		.detoured_slot = detoured_slot,
		.last_frame = last_frame,
		.regions = regions_open,
		.has_extension = driver_has_extension,
		.is_software = renderer_is_software,
		.open_queries = query_api_open,
		.take_client = control_take,
		.copy_sources = sources_copy,
		.list_facts = list_facts,
		.is_shim = loader_is_shim,
		.apply_diverts = slots_refresh,
	};
	tools_open_fn *open_tools = loader_load("$ORIGIN/" TOOLS_LIBRARY, "gpa_tools_open");

	loaded_tools = open_tools ? open_tools(TOOLS_INTERFACE, &services) : NULL;
}

const struct tools *tools_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	NO_CANCELLATION_IN_SCOPE;

	pthread_once(&once, open_library);
	return loaded_tools;
}

static void start_as_asked(void)
{
	if (sandbox_is_on_now())
		return;
	if (!tools_load()) {
		dprintf(STDERR_FILENO, "gpad: cannot load " TOOLS_LIBRARY ": install gpad again\n");
		return;
	}
	if (start.overrides)
		loaded_tools->start_with(start.overrides);
	if (own_fd_is_intact(&start.client) && fcntl(start.client.fd, F_SETFD, FD_CLOEXEC) == 0)
		loaded_tools->adopt(start.client);
}

void tools_made_current(void)
{
	KEEP_ERRNO_IN_SCOPE;

	if (start.is_due && atomic_exchange(&start.is_due, false))
		start_as_asked();
	if (loaded_tools)
		loaded_tools->made_current();
}

void tools_set_spell(enum spell spell, bool is_on)
{
	if (is_on)
		spells |= spell;
	else
		spells &= ~(unsigned int)spell;
	if (loaded_tools)
		loaded_tools->spells_changed();
}

void *tools_divert(unsigned int function, void *real)
{
	void *thunk = loaded_tools->divert(function, real, inside());

	diverted.thunk = thunk;
	diverted.real = real;
	return thunk;
}

const void *tools_look_behind(const void *next)
{
	return next == diverted.thunk ? diverted.real : next;
}
