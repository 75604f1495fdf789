/* What the layer keeps for each instance and device, found from any handle that belongs to one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

/* Declares a function with the type of a Vulkan command. */
#define HOOK_TYPE(command) __typeof__(*(PFN_##command)0)

struct instance {
	VkInstance handle;
	PFN_vkGetInstanceProcAddr get_proc;
	PFN_vkDestroyInstance destroy;
	PFN_vkDestroySurfaceKHR destroy_surface;
	PFN_vkGetPhysicalDeviceProperties get_properties;
	PFN_vkGetPhysicalDeviceProperties2 get_properties2; /* NULL if it may not be used */
	PFN_vkEnumerateDeviceExtensionProperties list_extensions;
	bool serves_gl; /* its presents are GL swaps, which are counted as such */
};

struct device {
	PFN_vkGetDeviceProcAddr get_proc;
	PFN_vkDestroyDevice destroy;
	PFN_vkCreateSwapchainKHR create_swapchain;
	PFN_vkDestroySwapchainKHR destroy_swapchain;
	PFN_vkQueuePresentKHR present;
	PFN_vkCreateGraphicsPipelines create_graphics;
	PFN_vkCreateComputePipelines create_compute;
	PFN_vkCreateRayTracingPipelinesKHR create_ray_tracing;
	const struct instance *instance;
	VkPhysicalDevice physical;
	_Atomic uint32_t renderer; /* its number, once it has been described */
};

struct record {
	struct record *next;
	const void *_Atomic key;
	union {
		struct instance instance;
		struct device device;
	};
};

/* Reserve one before creating the object, so that running out of memory leaves nothing to undo. */
struct record *record_reserve(void);
void record_bind(struct record *record, const void *handle);
void record_release(struct record *record);

/* Finds the record of a dispatchable handle, without a lock. */
struct record *record_of(const void *handle);
