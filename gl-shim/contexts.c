#include "gl-shim/contexts.h"

struct context contexts[CONTEXTS_MAX];
SHIM_THREAD_LOCAL struct context *current_context;

static _Atomic uint32_t last_serial;
static _Atomic unsigned int highest_place;

static struct context *find(const void *handle)
{
	for (unsigned int i = 1; handle && i <= highest_place; i++)
		if (contexts[i].handle == handle)
			return &contexts[i];
	return NULL;
}

static struct context *claim_place(void)
{
	for (unsigned int i = 1; i < CONTEXTS_MAX; i++) {
		unsigned int highest = highest_place;

		if (!atomic_compare_exchange_strong(&contexts[i].users, &(unsigned int){ 0 }, 1))
			continue;
		while (highest < i && !atomic_compare_exchange_weak(&highest_place, &highest, i))
			;
		return &contexts[i];
	}
	return NULL;
}

void context_created(enum window_system system, void *display, void *handle, void *shares_with)
{
	const struct context *other = find(shares_with);
	struct context *context;

	/* Closing a display destroys its contexts unseen, and their handles are used again. */
	context_destroyed(handle);
	context = handle ? claim_place() : NULL;
	if (!context)
		return;
	context->display = display;
	context->system = system;
	context->serial = ++last_serial;
	context->share_group = other ? other->share_group : context->serial;
	context->unpack_buffer = context->renderer = 0;
	context->is_described = false;
	context->handle = handle;
}

void context_destroyed(void *handle)
{
	struct context *context = find(handle);

	if (context && atomic_compare_exchange_strong(&context->handle, &handle, NULL))
		context->users--;
}

void contexts_destroyed_with(void *display)
{
	for (unsigned int i = 1; i <= highest_place; i++) {
		void *handle = contexts[i].handle;

		if (handle && contexts[i].display == display)
			context_destroyed(handle);
	}
}

void context_made_current(enum window_system system, void *display, void *handle)
{
	struct context *before = current_context;

	if (before && (handle ? before->handle == handle : before->system != system))
		return;
	if (handle && !find(handle))
		context_created(system, display, handle, NULL);
	current_context = find(handle);
	if (current_context)
		current_context->users++;
	if (before)
		before->users--;
}
