/* The hooks on swapchains and on vkQueuePresentKHR, and what the shim needs without them. */
#include "vk-layer/presents.h"

#include "shim-core/frames.h"
#include "shim-core/layer-interface.h"
#include "shim-core/renderers.h"
#include "shim-core/sandbox.h"
#include "vk-layer/describe.h"
#include "vk-layer/pipelines.h"

#define SWAPCHAINS_MAX 64

#pragma weak gpa_shim_entry

static struct swapchain_entry {
	_Atomic uint64_t swapchain; /* 0: free */
	_Atomic uint64_t surface;
} entries[SWAPCHAINS_MAX];

static _Atomic bool had_swapchain;
static _Atomic uint32_t newest_renderer;

static bool has_had_swapchain(void)
{
	return had_swapchain;
}

static bool get_newest_renderer(struct shim_renderer *ret)
{
	return newest_renderer && renderers_get(newest_renderer, ret);
}

void introduce_to_shim(struct device *device)
{
	static const struct layer_services services = { has_had_swapchain, get_newest_renderer,
							pipelines_collect };

	if (!gpa_shim_entry || device->instance->serves_gl)
		return;
	newest_renderer = device->renderer = describe_device(device);
	gpa_shim_entry(LAYER_REQUEST, (const void *)&services);
}

/* Changes the first entry that has `from`. */
static struct swapchain_entry *exchange(uint64_t from, uint64_t to)
{
	for (struct swapchain_entry *entry = entries; entry < entries + SWAPCHAINS_MAX; entry++)
		if (atomic_compare_exchange_strong(&entry->swapchain, &(uint64_t){ from }, to))
			return entry;
	return NULL;
}

/* A swapchain that found no room in the table counts as a window of its own. */
static uint64_t surface_of(VkSwapchainKHR swapchain)
{
	for (const struct swapchain_entry *entry = entries; entry < entries + SWAPCHAINS_MAX;
	     entry++)
		if (entry->swapchain == (uint64_t)swapchain)
			return entry->surface;
	return (uint64_t)swapchain;
}

VkResult create_swapchain(VkDevice handle, const VkSwapchainCreateInfoKHR *info,
			  const VkAllocationCallbacks *allocator, VkSwapchainKHR *ret)
{
	struct device *device = &record_of(handle)->device;
	VkResult result = device->create_swapchain(handle, info, allocator, ret);
	struct swapchain_entry *entry = result == VK_SUCCESS ? exchange(0, (uint64_t)*ret) : NULL;

	if (entry)
		entry->surface = (uint64_t)info->surface;
	if (result == VK_SUCCESS && !device->instance->serves_gl)
		had_swapchain = true;
	if (result == VK_SUCCESS && !device->renderer)
		device->renderer = describe_device(device);
	return result;
}

void destroy_swapchain(VkDevice handle, VkSwapchainKHR swapchain,
		       const VkAllocationCallbacks *allocator)
{
	exchange((uint64_t)swapchain, 0);
	record_of(handle)->device.destroy_swapchain(handle, swapchain, allocator);
}

VkResult queue_present(VkQueue queue, const VkPresentInfoKHR *info)
{
	const struct device *device = &record_of(queue)->device;
	struct swap swap;
	VkResult result;

	if (device->instance->serves_gl || !sandbox->allows_frame())
		return device->present(queue, info);
	swap = swap_begin(SWAP_VULKAN, 0);
	result = device->present(queue, info);
	for (uint32_t i = 0; i < info->swapchainCount && sandbox->allows_clock(); i++) {
		VkResult own = info->pResults ? info->pResults[i] : result;

		if (own != VK_SUCCESS && own != VK_SUBOPTIMAL_KHR)
			continue;
		swap.surface = surface_of(info->pSwapchains[i]);
		swap_end(&swap,
			 &(struct shim_frame){ .renderer = (uint8_t)device->renderer,
					       .builds = pipelines_collect() },
			 NULL);
	}
	return result;
}
