/* Loads libgpa-tools.so, gives it the shim's services, and calls into it. */
#include "gl-shim/tools.h"

#include <inttypes.h>
#include <sys/socket.h>

#include "common/protocol/tools.h"
#include "gl-shim/context/describe.h"
#include "gl-shim/libc/loader.h"
#include "shim-core/control.h"
#include "shim-core/sandbox.h"
#include "shim-core/stack.h"

static _Atomic unsigned int ranges;

static struct {
	_Atomic bool is_due;
	uint32_t overrides;
	struct own_fd client;
} start;

/* Read at load time: the program may clear its environment, or reuse the descriptor. */
__attribute__((constructor)) static void read_requests(void)
{
	KEEP_ERRNO_IN_SCOPE;
	const char *overrides = secure_getenv(OVERRIDES_VARIABLE);
	char *client = secure_getenv(CLIENT_VARIABLE);
	int fd = client ? (int)strtol(client, &client, 10) : 0;
	struct stat st;
	SYSTEM_CALLS_OR_RETURN();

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
		.ranges = &ranges,
		.sandbox = &sandbox,
		.context = own_context,
		.driver = context_driver,
		.inside = thread_inside,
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
		.run_with_stack = stack_run,
		.was_short_of_stack = stack_was_short,
		.apply_diverts = slots_refresh,
	};
	tools_open_fn *open_tools = loader_load("$ORIGIN/" TOOLS_LIBRARY, "gpa_tools_open");

	loaded_tools = open_tools ? open_tools(TOOLS_INTERFACE, &services) : NULL;
}

bool tools_load(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	NO_CANCELLATION_IN_SCOPE;

	pthread_once(&once, open_library);
	return loaded_tools;
}

void tools_hand_over(struct own_fd socket)
{
	loaded_tools->adopt(socket);
}

static void start_from_environment(void *unused)
{
	SYSTEM_CALLS_OR_RETURN();

	if (!tools_load()) {
		dprintf(STDERR_FILENO, "gpad: cannot load " TOOLS_LIBRARY ": install gpad again\n");
		return;
	}
	if (start.overrides)
		loaded_tools->start_with(start.overrides);
	if (own_fd_is_intact(&start.client) && fcntl(start.client.fd, F_SETFD, FD_CLOEXEC) == 0)
		loaded_tools->adopt(start.client);
}

static void call_tool(void *function)
{
	SYSTEM_CALLS_OR_RETURN();

	((void (*)(void))function)();
}

void tools_made_current(void)
{
	KEEP_ERRNO_IN_SCOPE;

	if (start.is_due && atomic_exchange(&start.is_due, false)) {
		sandbox->look_in_proc();
		stack_run(start_from_environment, NULL);
	}
	if (loaded_tools)
		stack_run(call_tool, loaded_tools->made_current);
}

void tools_set_range(enum tool_range range, bool is_on)
{
	if (is_on)
		ranges |= range;
	else
		ranges &= ~(unsigned int)range;
	if (loaded_tools)
		stack_run(call_tool, loaded_tools->ranges_changed);
}

void tools_mark_frame(void)
{
	if (loaded_tools)
		stack_run(call_tool, loaded_tools->frame_marked);
}

static void stop_tools(void)
{
	if (loaded_tools)
		stack_run(call_tool, loaded_tools->stop);
}

BEFORE_FILTER(stop_tools)

void tools_frame_ends(void)
{
	stack_run(call_tool, loaded_tools->frame_ends);
}

void tools_finish_frame(struct shim_frame *frame)
{
	SYSTEM_CALLS_OR_RETURN();

	loaded_tools->finish_frame(frame);
}

struct ended_frame {
	const struct shim_frame *frame;
	uint32_t measures;
};

static void next_frame(void *userdata)
{
	const struct ended_frame *ended = userdata;
	SYSTEM_CALLS_OR_RETURN();

	loaded_tools->next_frame(ended->frame, ended->measures);
}

void tools_next_frame(const struct shim_frame *frame, uint32_t measures)
{
	stack_run(next_frame, &(struct ended_frame){ frame, measures });
}
