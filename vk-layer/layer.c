/* The Vulkan layer's entry points, and its link in the loader's call chain. */
#include <string.h>

#include "shim-core/frames.h"
#include "shim-core/front-end.h"
#include "shim-core/sandbox.h"
#include "shim-core/shim.h"
#include "vk-layer/pipelines.h"
#include "vk-layer/presents.h"

#include <vulkan/vk_layer.h>

#define INTERFACE_VERSION 2U

#pragma weak gpa_shim_sandbox

/* Only the preloaded shim sees a seccomp filter being installed. */
static const struct sandbox *find_sandbox(void)
{
	return gpa_shim_sandbox ? gpa_shim_sandbox(SANDBOX_INTERFACE) : NULL;
}

const struct front_end front_end = { .find_sandbox = find_sandbox };

/* The loader's structures for instances and devices begin alike. */
static void *find_link(const void *chain, VkStructureType type)
{
	const VkLayerInstanceCreateInfo *item = chain;

	while (item && (item->sType != type || item->function != VK_LAYER_LINK_INFO))
		item = item->pNext;
	return (void *)item;
}

static bool enables(const VkInstanceCreateInfo *info, const char *extension)
{
	for (uint32_t i = 0; i < info->enabledExtensionCount; i++)
		if (strcmp(info->ppEnabledExtensionNames[i], extension) == 0)
			return true;
	return false;
}

#define NEXT(name) ((PFN_##name)next(*ret, #name))

static VkResult create_instance(const VkInstanceCreateInfo *info,
				const VkAllocationCallbacks *allocator, VkInstance *ret)
{
	VkLayerInstanceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
	const VkApplicationInfo *program = info->pApplicationInfo;
	struct record *record = link ? record_reserve() : NULL;
	PFN_vkGetInstanceProcAddr next;
	VkResult result;

	if (!record)
		return VK_ERROR_INITIALIZATION_FAILED;
	next = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = ((PFN_vkCreateInstance)next(NULL, "vkCreateInstance"))(info, allocator, ret);
	if (result != VK_SUCCESS) {
		record_release(record);
		return result;
	}
	record->instance = (struct instance){
		.handle = *ret,
		.get_proc = next,
		.destroy = NEXT(vkDestroyInstance),
		.destroy_surface = NEXT(vkDestroySurfaceKHR),
		.get_properties = NEXT(vkGetPhysicalDeviceProperties),
		.list_extensions = NEXT(vkEnumerateDeviceExtensionProperties),
		.serves_gl = program && program->pEngineName &&
			     strcmp(program->pEngineName, "mesa zink") == 0,
	};
	if (enables(info, VK_KHR_GET_PHYSICAL_DEVICE_PROPERTIES_2_EXTENSION_NAME))
		record->instance.get_properties2 = NEXT(vkGetPhysicalDeviceProperties2KHR);
	else if (program && program->apiVersion >= VK_API_VERSION_1_1)
		record->instance.get_properties2 = NEXT(vkGetPhysicalDeviceProperties2);
	record_bind(record, *ret);
	return result;
}

static VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
			      const VkAllocationCallbacks *allocator, VkDevice *ret)
{
	VkLayerDeviceCreateInfo *link =
		find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
	const struct record *parent = record_of(physical);
	struct record *record = link && parent ? record_reserve() : NULL;
	PFN_vkGetDeviceProcAddr next;
	PFN_vkCreateDevice create;
	VkResult result;

	if (!record)
		return VK_ERROR_INITIALIZATION_FAILED;
	create = (PFN_vkCreateDevice)link->u.pLayerInfo->pfnNextGetInstanceProcAddr(
		parent->instance.handle, "vkCreateDevice");
	next = link->u.pLayerInfo->pfnNextGetDeviceProcAddr;
	link->u.pLayerInfo = link->u.pLayerInfo->pNext;
	result = create(physical, info, allocator, ret);
	if (result != VK_SUCCESS) {
		record_release(record);
		return result;
	}
	record->device = (struct device){
		.get_proc = next,
		.destroy = NEXT(vkDestroyDevice),
		.create_swapchain = NEXT(vkCreateSwapchainKHR),
		.destroy_swapchain = NEXT(vkDestroySwapchainKHR),
		.present = NEXT(vkQueuePresentKHR),
		.create_graphics = NEXT(vkCreateGraphicsPipelines),
		.create_compute = NEXT(vkCreateComputePipelines),
		.create_ray_tracing = NEXT(vkCreateRayTracingPipelinesKHR),
		.instance = &parent->instance,
		.physical = physical,
	};
	record_bind(record, *ret);
	introduce_to_shim(&record->device);
	return result;
}

/* Released first: once it is gone, another thread's new object can have the same key. */
static void destroy_instance(VkInstance instance, const VkAllocationCallbacks *allocator)
{
	struct record *record = record_of(instance);
	PFN_vkDestroyInstance destroy = record->instance.destroy;

	record_release(record);
	destroy(instance, allocator);
}

static void destroy_device(VkDevice device, const VkAllocationCallbacks *allocator)
{
	struct record *record = record_of(device);
	PFN_vkDestroyDevice destroy = record->device.destroy;

	record_release(record);
	destroy(device, allocator);
}

static void destroy_surface(VkInstance instance, VkSurfaceKHR surface,
			    const VkAllocationCallbacks *allocator)
{
	surface_forget((uint64_t)surface);
	record_of(instance)->instance.destroy_surface(instance, surface, allocator);
}

static HOOK_TYPE(vkGetInstanceProcAddr) get_instance_proc;
static HOOK_TYPE(vkGetDeviceProcAddr) get_device_proc;

static const struct hook {
	const char *name;
	void *function;
} chain_hooks[] = {
	{ "vkGetInstanceProcAddr", get_instance_proc },
	{ "vkCreateInstance", create_instance },
	{ "vkDestroyInstance", destroy_instance },
	{ "vkCreateDevice", create_device },
	{ NULL, NULL },
}, hooks[] = {
	{ "vkDestroySurfaceKHR", destroy_surface },
	{ "vkGetDeviceProcAddr", get_device_proc },
	{ "vkDestroyDevice", destroy_device },
	{ "vkCreateSwapchainKHR", create_swapchain },
	{ "vkDestroySwapchainKHR", destroy_swapchain },
	{ "vkQueuePresentKHR", queue_present },
	{ "vkCreateGraphicsPipelines", create_graphics_pipelines },
	{ "vkCreateComputePipelines", create_compute_pipelines },
	{ "vkCreateRayTracingPipelinesKHR", create_ray_tracing_pipelines },
	{ NULL, NULL },
};

static PFN_vkVoidFunction find_hook(const struct hook *hook, const char *name)
{
	while (hook->name && strcmp(hook->name, name) != 0)
		hook++;
	return hook->function;
}

/* A function that the driver lacks stays missing. */
static PFN_vkVoidFunction wrap(const char *name, PFN_vkVoidFunction real)
{
	return real && find_hook(hooks, name) ? find_hook(hooks, name) : real;
}

static PFN_vkVoidFunction get_instance_proc(VkInstance instance, const char *name)
{
	const struct record *record;

	if (find_hook(chain_hooks, name))
		return find_hook(chain_hooks, name);
	record = instance ? record_of(instance) : NULL;
	return record ? wrap(name, record->instance.get_proc(instance, name)) : NULL;
}

static PFN_vkVoidFunction get_device_proc(VkDevice device, const char *name)
{
	const struct record *record = device ? record_of(device) : NULL;

	return record ? wrap(name, record->device.get_proc(device, name)) : NULL;
}

SHIM_EXPORT VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct)
{
	if (pVersionStruct->loaderLayerInterfaceVersion < INTERFACE_VERSION)
		return VK_ERROR_INITIALIZATION_FAILED;
	pVersionStruct->loaderLayerInterfaceVersion = INTERFACE_VERSION;
	pVersionStruct->pfnGetInstanceProcAddr = get_instance_proc;
	pVersionStruct->pfnGetDeviceProcAddr = get_device_proc;
	pVersionStruct->pfnGetPhysicalDeviceProcAddr = NULL;
	return VK_SUCCESS;
}
