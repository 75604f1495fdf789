/* The library's entry points for the shim. Clients are served at swaps, by one thread at a time. */
#include "gl-tools/dispatch.h"
#include "gl-tools/overrides/override-state.h"
#include "shim-core/tools/call-session.h"
#include "shim-core/tools/json-writer.h"
#include "shim-core/tools/ticks.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool is_idle = true, has_had_first_frame;
static _Atomic uint32_t last_measures;

static void update(void)
{
	is_idle = !dispatch_update(last_measures) && !clients_exist();
}

static void adopt(struct own_fd socket)
{
	LOCKED_IN_SCOPE(&lock);

	clients_adopt(socket, dispatch_find_service);
	update();
}

static void start_with(uint32_t overrides)
{
	LOCKED_IN_SCOPE(&lock);

	override_state_start_with(overrides);
	update();
}

static void cleanup(void)
{
	dispatch_event(EVENT_CLEANUP);
}

static void frame_ends(void)
{
	if (!shim->inside())
		dispatch_event(EVENT_FRAME_ENDS);
}

/* The first frame comes twice from a program that ends it and then swaps. */
static bool is_repeated(const struct shim_frame *frame)
{
	return frame->number == 1 && frame->window == 1 &&
	       atomic_exchange(&has_had_first_frame, true);
}

static void next_frame(const struct shim_frame *frame, uint32_t measures)
{
	dispatch_reset();
	if (is_repeated(frame))
		return;
	latest_frame = frame->number;
	if (!is_idle || measures != last_measures) {
		LOCKED_IN_SCOPE(&lock);

		last_measures = measures;
		clients_serve(frame);
		dispatch_event(EVENT_CLIENTS_SERVED);
		update();
	}
	cleanup();
	dispatch_event(EVENT_FRAME_BEGINS);
}

static void ranges_changed(void)
{
	LOCKED_IN_SCOPE(&lock);

	call_sessions_follow_ranges();
}

static void frame_marked(void)
{
	LOCKED_IN_SCOPE(&lock);

	dispatch_event(EVENT_FRAME_MARKED);
	update();
}

static void stop(void)
{
	LOCKED_IN_SCOPE(&lock);

	clients_drop(false);
	override_state_start_with(0);
	last_measures = 0;
	update();
}

/* The time of a profile or a trace must include what the program did after its last swap. */
__attribute__((destructor)) static void finish_sessions(void)
{
	if (!sandbox)
		return;
	SYSTEM_CALLS_OR_RETURN();
	if (pthread_mutex_trylock(&lock) != 0)
		return;
	call_sessions_pause();
	pthread_mutex_unlock(&lock);
}

/* The clients belong to the parent. Persistent overrides stay on, as they would through an exec. */
static void forget_parent(void)
{
	KEEP_ERRNO_IN_SCOPE;

	pthread_mutex_init(&lock, NULL);
	has_had_first_frame = false;
	clients_drop(true);
}

AFTER_FORK(forget_parent)

SHIM_EXPORT tools_open_fn gpa_tools_open;

const struct tools *gpa_tools_open(uint32_t interface, const struct shim_services *services)
{
	static const struct tools entry_points = {
		diverts,    dispatch_divert, dispatch_fast_thunk,   adopt,
		start_with, frame_ends,      dispatch_finish_frame, next_frame,
		cleanup,    ranges_changed,  frame_marked,          stop,
	};

	if (interface != TOOLS_INTERFACE || !json_prepare())
		return NULL;
	shim = services;
	sandbox = *services->sandbox;
	dispatch_prepare();
	ticks_calibrate();
	return &entry_points;
}
