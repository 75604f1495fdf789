/* A lock-free table of the program's GLX and EGL contexts. */
#include "gl-shim/context/contexts.h"

struct context contexts[CONTEXTS_MAX];
_Thread_local struct context *current_context;

static _Atomic uint32_t last_serial;
static _Atomic unsigned int highest_index;

static struct context *find(const void *handle)
{
	for (unsigned int i = 1; handle && i <= highest_index; i++)
		if (contexts[i].handle == handle)
			return &contexts[i];
	return NULL;
}

static struct context *claim_entry(void)
{
	for (unsigned int i = 1; i < CONTEXTS_MAX; i++) {
		unsigned int highest = highest_index;

		if (!atomic_compare_exchange_strong(&contexts[i].users, &(unsigned int){ 0 }, 1))
			continue;
		while (highest < i && !atomic_compare_exchange_weak(&highest_index, &highest, i))
			;
		return &contexts[i];
	}
	return NULL;
}

struct context *context_created(enum window_system system, void *display, void *handle,
				void *shares_with)
{
	const struct context *other = find(shares_with);
	struct context *context;

	/* Closing a display destroys its contexts unseen, and their handles are used again. */
	context_destroyed(handle);
	context = handle ? claim_entry() : NULL;
	if (!context)
		return NULL;
	context->display = display;
	context->system = system;
	context->serial = ++last_serial;
	context->share_group = other ? other->share_group : context->serial;
	context->pixel_buffers[0] = context->pixel_buffers[1] = context->renderer = 0;
	context->driver.version = NULL;
	context->is_described = context->is_software = false;
	context->mesa_get_string = NULL;
	context->released_by = NULL;
	context->threads.count = 0;
	context->queue_threads = 0;
	context->unchecked_threads = 0;
	context->queue_cpu_ns = context->loop = 0;
	context->handle = handle;
	return context;
}

void context_destroyed(void *handle)
{
	struct context *context = find(handle);

	if (context && atomic_compare_exchange_strong(&context->handle, &handle, NULL))
		context->users--;
}

void contexts_destroyed_with(void *display)
{
	for (unsigned int i = 1; i <= highest_index; i++) {
		void *handle = contexts[i].handle;

		if (handle && contexts[i].display == display)
			context_destroyed(handle);
	}
}

void context_made_current(enum window_system system, void *display, void *handle, const void *near)
{
	struct context *before = current_context;

	if (before && (handle ? before->handle == handle : before->system != system))
		return;
	if (handle && !find(handle))
		context_created(system, display, handle, NULL);
	current_context = find(handle);
	if (current_context) {
		current_context->users++;
		current_context->near = near;
		current_context->released_by = NULL;
	}
	/* The driver has released it already, so another thread can have taken it. */
	if (before && --before->users == 1)
		before->released_by = &current_context;
}

SWAP_CODE struct context *context_next_released(struct context *after)
{
	for (struct context *it = (after ? after : contexts) + 1; it <= contexts + highest_index;
	     it++)
		if (it->released_by == &current_context && it->handle)
			return it;
	return NULL;
}

const struct driver *context_driver(void)
{
	struct driver *driver = current_context ? &current_context->driver : NULL;

	if (!driver || (!driver->version &&
			!driver_open(current_context->system, current_context->near, driver)))
		return NULL;
	/* The program may have changed the context through a call that the shim does not see. */
	return driver->get_current() == driver->context ? driver : NULL;
}

bool share_group_lives(uint32_t share_group)
{
	for (unsigned int i = 1; i <= highest_index; i++)
		if (contexts[i].users && contexts[i].share_group == share_group)
			return true;
	return false;
}
