/* Turns presents into frames. A window is a surface, so it outlasts a resize's new swapchain. */
#pragma once

#include "vk-layer/handles.h"

VKAPI_ATTR VkResult VKAPI_CALL create_swapchain(VkDevice handle,
						const VkSwapchainCreateInfoKHR *info,
						const VkAllocationCallbacks *allocator,
						VkSwapchainKHR *ret);
VKAPI_ATTR void VKAPI_CALL destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain,
					     const VkAllocationCallbacks *allocator);
VKAPI_ATTR VkResult VKAPI_CALL queue_present(VkQueue queue, const VkPresentInfoKHR *info);
