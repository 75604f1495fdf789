/* Loads Vulkan, and opens a device whose driver reports on the pipelines that it compiles. */
#pragma once

#define VK_NO_PROTOTYPES
#include <jansson.h>
#include <vulkan/vulkan.h>

#include "common/macros.h"

/* clang-format off */
#define VULKAN_FUNCTIONS(X) \
	X(CreateComputePipelines) X(CreateDescriptorSetLayout) X(CreateDevice) \
	X(CreateGraphicsPipelines) X(CreatePipelineLayout) X(CreateRenderPass) \
	X(CreateShaderModule) X(DestroyDescriptorSetLayout) X(DestroyPipeline) \
	X(DestroyPipelineLayout) X(DestroyRenderPass) X(DestroyShaderModule) \
	X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) \
	X(GetPhysicalDeviceFeatures2) X(GetPhysicalDeviceProperties) \
	X(GetPhysicalDeviceProperties2) X(GetPipelineExecutableInternalRepresentationsKHR) \
	X(GetPipelineExecutablePropertiesKHR) X(GetPipelineExecutableStatisticsKHR)
/* clang-format on */

struct device {
#define DECLARE(name) PFN_vk##name name; /* NOLINT(bugprone-macro-parentheses) */
	VULKAN_FUNCTIONS(DECLARE)
#undef DECLARE
	VkDevice handle;
};

/*
 * RADV's null device for a family, or with none, the installed device of that number among those
 * that report. Returns the greeting: its "name" and "driver", or an "error". It lives until exit.
 */
json_t *device_open(struct device *self, const char *family, unsigned int number);

/* An answer that has only this "error". */
json_t *failure(const char *format, ...) _printf_(1, 2);
