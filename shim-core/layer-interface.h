/* What the Vulkan layer tells the shim, which records the frames that end without a present. */
#pragma once

#include <stdbool.h>

#include "common/protocol/shim.h"

/*
 * The request with which the layer passes this table to gpa_shim_entry(), in place of a text. An
 * upgrade can replace the layer under a running program, so raise it with any change.
 */
#define LAYER_REQUEST 0x10001

struct layer_services {
	bool (*has_had_swapchain)(void);
	/* Describes the newest device. False if it cannot. */
	bool (*renderer)(struct shim_renderer *ret);
	/* Those since the last call. */
	struct pipeline_builds (*builds)(void);
};

/* The shim exports it, for sdk/gpa.h too. */
int gpa_shim_entry(int request, const char *text);
