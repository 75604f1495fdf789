/* The interface between the shim and the tools library, which is in gl-tools/. */
#pragma once

#include "gl-shim/calls/display-lists.h"
#include "gl-shim/calls/functions.h"
#include "gl-shim/calls/sources.h"
#include "gl-shim/context/contexts.h"
#include "gl-shim/entry/slots.h"
#include "gl-shim/entry/tools-table.h"
#include "gl-shim/queries/query-api.h"
#include "shim-core/regions.h"
#include "shim-core/sandbox.h"

#define TOOLS_LIBRARY "libgpa-tools.so"

/*
 * An upgrade can replace the tools library under a running program. Raise the first number with
 * any change to this file, or to a structure that it names.
 */
#define TOOLS_INTERFACE (5 << 16 | FUNCTIONS)

/* The ranges that the program has started through gpa.h, and not yet stopped. */
enum tool_range {
	RANGE_PROFILE = 1 << 0,
	RANGE_TRACE = 1 << 1,
};

struct shim_services {
	const struct function *functions;
	const char *function_names;
	void *const *function_wrappers;
	const struct context *contexts;
	const _Atomic unsigned int *ranges;
	const struct sandbox *const *sandbox;
	/* Of the calling thread. The driver is NULL if the context cannot be reached. */
	const struct context *(*context)(void);
	const struct driver *(*driver)(void);
	unsigned int (*inside)(void);
	const struct slot **(*detoured_slot)(void); /* at the same offset for every thread */
	uint64_t (*last_frame)(void);               /* its number, or 0 */
	size_t (*regions)(const struct open_region **ret);

	bool (*has_extension)(const struct driver *driver, const char *name);
	bool (*is_software)(const char *renderer);
	void (*open_queries)(enum window_system system, const void *near, struct query_api *ret);
	struct own_fd (*take_client)(uint32_t type);
	struct shader_sources *(*copy_sources)(GLuint program);
	struct list_facts (*list_facts)(GLuint list);
	bool (*is_shim)(const void *address);
	void (*run_with_stack)(void (*function)(void *userdata), void *userdata);
	bool (*was_short_of_stack)(void);
	/* Call this after any change to `diverts`. */
	void (*apply_diverts)(void);
};

/* The library's one export. NULL if it was built for another interface. */
typedef const struct tools *tools_open_fn(uint32_t interface, const struct shim_services *services);
