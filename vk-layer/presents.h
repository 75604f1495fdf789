/* Turns presents into frames. A window is a surface, so it outlasts a resize's new swapchain. */
#pragma once

#include "vk-layer/handles.h"

HOOK_TYPE(vkCreateSwapchainKHR) create_swapchain;
HOOK_TYPE(vkDestroySwapchainKHR) destroy_swapchain;
HOOK_TYPE(vkQueuePresentKHR) queue_present;

/* A new device may never present. The shim then needs its renderer and its pipelines. */
void introduce_to_shim(struct device *device);
