/* Serves captures and experiments: each request starts a measurement run, and a swap ends it. */
#include <string.h>

#include "gl-tools/base/tool.h"
#include "gl-tools/experiment/item-timer.h"
#include "gl-tools/experiment/run.h"
#include "gl-tools/overrides/apply.h"

#define WINDOWS_MAX 16

/* The library's lock guards this. */
static struct {
	struct tool_client *client;
	enum run_wait {
		WAITS_FOR_REQUEST,
		WAITS_FOR_FRAME, /* the next, or the one that the request names */
		WAITS_FOR_MARK,
	} wait;
	/* The windows that have swapped since the run began. A second swap of one ends it. */
	uint32_t windows[WINDOWS_MAX];
	size_t window_count;
} session;

/* The tool's mode. A run needs all calls; waiting for a mark or for glEnd needs only the items. */
#define MODE_ITEMS 1
#define MODE_ALL_CALLS 2

static uint32_t plan(struct tool_plan *plan)
{
	bool is_active =
		session.client ? session.wait != WAITS_FOR_FRAME : run_status.open_items > 0;

	/* An experiment suspends the persistent overrides, and applies its own to single draws. */
	if (shared.setup)
		plan->overrides = 0;
	plan->has_call_overrides |= is_active && shared.setup;
	plan->changes_draws |= is_active;
	plan->reads_errors |= is_active;
	return !is_active                                            ? 0
	       : session.client && session.wait == WAITS_FOR_REQUEST ? MODE_ALL_CALLS
								     : MODE_ITEMS;
}

static bool wants(uint32_t mode, unsigned int function)
{
	enum work_kind work = function_infos[function].work;

	return mode == MODE_ALL_CALLS || (work != WORK_NONE && work <= WORK_END);
}

static void begin(uint32_t window)
{
	session.wait = WAITS_FOR_REQUEST;
	session.windows[0] = window;
	session.window_count = window != 0;
	run_begin(&session.client->request);
}

static void frame_marked(void)
{
	if (!session.client || session.wait != WAITS_FOR_MARK)
		return;
	session.wait = WAITS_FOR_FRAME;
	if (!atomic_exchange(&run_status.has_drawn, false))
		begin(0);
}

/* If the run did not begin at a known window's swap, the first swap ends it. */
static bool ends_run(uint32_t window)
{
	for (size_t i = 0; i < session.window_count; i++)
		if (session.windows[i] == window)
			return true;
	if (session.window_count == 0 || session.window_count == WINDOWS_MAX)
		return true;
	session.windows[session.window_count++] = window;
	return false;
}

static struct experiment_setup *read_setup(int memory)
{
	_cleanup_free_ struct experiment_setup *setup = malloc(sizeof(*setup));
	struct item_change *change;

	if (!setup || pread(memory, setup, sizeof(*setup), 0) != sizeof(*setup))
		return NULL;
	change = &setup->change;
	if (setup->size != sizeof(*setup) || setup->selection.condition_count > CONDITIONS_MAX ||
	    change->setting_count > SETTINGS_MAX || change->stage >= STAGES ||
	    change->filter > FILTER_ANISOTROPIC || change->halvings > HALVINGS_MAX)
		return NULL;
	for (size_t i = 0; i < setup->selection.condition_count; i++) {
		struct item_condition *condition = &setup->selection.conditions[i];

		if (condition->kind >= CONDITION_KINDS)
			return NULL;
		condition->pattern[sizeof(condition->pattern) - 1] = '\0';
	}
	change->source[SHADER_BYTES_MAX] = '\0';
	for (size_t i = 0; i < SETTINGS_MAX; i++)
		change->settings[i][SETTING_SIZE - 1] = '\0';
	return take_ptr(setup);
}

static bool is_ok(const struct tool_request *request)
{
	return request->type == CLIENT_FRAME_RUN && request->run_kind < FRAME_RUN_KINDS;
}

static bool start(struct tool_client *client, int memory)
{
	const struct tool_request *request = &client->request;
	struct tool_reply reply = { .status = CLIENT_OK };

	session.client = client;
	shared.capture = capture_new(client->socket);
	shared.items = calloc(FRAME_ITEMS_MAX, sizeof(*shared.items));
	shared.setup = memory >= 0 ? read_setup(memory) : NULL;
	if (!is_ok(request) || (memory >= 0 && !shared.setup))
		return client_answer(client, CLIENT_BAD_REQUEST);
	if (!shared.capture || !shared.items)
		return client_answer(client, CLIENT_NO_MEMORY);
	if (shared.setup && !overrides_are_supported(shared.setup->change.overrides & ALL_OVERRIDES,
						     reply.unsupported))
		reply.status = CLIENT_REFUSED;
	if (shared.setup)
		change_begin(&shared.change, &shared.setup->change);
	session.wait = request->flags & TOOL_MARKED ? WAITS_FOR_MARK : WAITS_FOR_FRAME;
	run_status.has_drawn = false;
	if (!client_reply(client, &reply))
		return false;
	if (request->frame == 1)
		begin(0);
	return true;
}

/* A watch reads the shader in its first run, so its second request brings a new setup. */
static bool receive_request(struct tool_client *client)
{
	_cleanup_close_ int memory = -1;
	struct experiment_setup *setup;

	if (!client_receive(client, &client->request, &memory))
		return false;
	setup = memory >= 0 && shared.setup ? read_setup(memory) : NULL;
	if (setup) {
		free(shared.setup);
		shared.setup = setup;
		change_begin(&shared.change, &setup->change);
	}
	return true;
}

static bool next_frame(struct tool_client *client, const struct shim_frame *frame, bool has_hung_up)
{
	struct tool_request *request = &client->request;

	run_status.has_drawn = false;
	if (has_hung_up || (!run_status.is_active && shared.capture->stream.is_broken))
		return false;
	if (run_status.is_active && !ends_run(frame->window))
		return true;
	run_end(frame);
	if (session.wait == WAITS_FOR_REQUEST && receive_request(client))
		session.wait = WAITS_FOR_FRAME;
	if (session.wait == WAITS_FOR_FRAME && frame->number + 1 >= request->frame &&
	    is_ok(request))
		begin(frame->window);
	return true;
}

/* The child of a fork frees nothing, since another thread may have been changing it. */
static void end(struct tool_client *client, bool is_forked)
{
	if (is_forked) {
		run_forget_parent();
	} else {
		run_end(NULL);
		capture_free(shared.capture);
		free(shared.items);
		free(shared.setup);
	}
	sampling_epoch++;
	memset(&shared, 0, sizeof(shared));
	memset(&session, 0, sizeof(session));
}

static void withdraw(void)
{
	change_revert(context_known());
}

static const struct tool_service service = { CLIENT_FRAME_RUN, true, CLIENT_CAPTURING, start,
					     next_frame,       end };

const struct tool run_tool = {
	&service,
	plan,
	wants,
	.before = run_before,
	.just_before = run_just_before,
	.after = run_after,
	.on = { [EVENT_CLEANUP] = sampling_cleanup,
		[EVENT_FRAME_BEGINS] = run_restart_clock,
		[EVENT_FRAME_ENDS] = run_frame_ends,
		[EVENT_FRAME_MARKED] = frame_marked,
		[EVENT_WITHDRAW] = withdraw },
	.context_data = { &change_data, &sampling_data, &item_timer_data },
};
