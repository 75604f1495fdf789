#include "drm-probes/discovery.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "common/text.h"

#define DRM_CLASS "sys/class/drm"

/* "card1" or "renderD128", but not a connector such as "card1-DP-2". */
static bool is_node(const char *name, const char *prefix)
{
	const char *minor = text_after(name, prefix);
	uint64_t unused;

	return minor && strlen(minor) < 8 && parse_uint(minor, 0, UINT32_MAX, &unused) == 0;
}

/* On PCI, virtio-gpu's card hangs off the transport, and the real driver binds to a child. */
static void read_virtio_driver(const struct rootfs *root, struct gpu_device *device)
{
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, "%s", device->path);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (is_node(entry->d_name, "virtio"))
			rootfs_link_name(root, device->info.driver, sizeof(device->info.driver),
					 "%s/%s/driver", device->path, entry->d_name);
}

/* sysfs names the bus driver, which is not always the DRM driver. */
static void read_driver(const struct rootfs *root, struct gpu_device *device)
{
	static const struct {
		const char *prefix, *driver;
	} aliases[] = {
		{ "adreno", "msm" }, { "mdp4", "msm" },    { "msm", "msm" },
		{ "vc4", "vc4" },    { "tegra", "tegra" }, { "simple-framebuffer", "simpledrm" },
	};
	struct gpu_info *info = &device->info;

	rootfs_link_name(root, info->driver, sizeof(info->driver), "%s/driver", device->path);
	if (text_after(info->driver, "virtio-"))
		read_virtio_driver(root, device);
	/* A virtual device such as vgem has no driver of its own, and is named after its module. */
	if (!info->driver[0] || strcmp(info->driver, "faux_driver") == 0)
		text_copy(info->driver, sizeof(info->driver), info->id);
	for (size_t i = 0; i < ARRAY_SIZE(aliases); i++)
		if (text_after(info->driver, aliases[i].prefix))
			text_copy(info->driver, sizeof(info->driver), aliases[i].driver);
}

static void identify(const struct rootfs *root, const char *node, struct gpu_device *device)
{
	static const char slot_key[] = "PCI_SLOT_NAME=";
	struct gpu_info *info = &device->info;
	char text[1024], *slot;

	snprintf(device->path, sizeof(device->path), DRM_CLASS "/%.16s/device", node);
	rootfs_read(root, text, sizeof(text), "%s/uevent", device->path);
	slot = strstr(text, slot_key);
	if (slot) {
		slot[strcspn(slot, "\n")] = '\0';
		text_copy(info->id, sizeof(info->id), slot + strlen(slot_key));
	} else if (rootfs_link_name(root, info->id, sizeof(info->id), "%s", device->path) < 0) {
		text_copy(info->id, sizeof(info->id), node);
	}
	read_driver(root, device);
	rootfs_read(root, text, sizeof(text), "%s/product_name", device->path);
	text_copy(info->name, sizeof(info->name), text);
}

static void add_node(const struct rootfs *root, const char *node, struct gpu_device *device)
{
	char text[32], *minor_text = text;
	uint64_t major_number, minor_number;

	if (is_node(node, "card"))
		text_copy(device->info.card, sizeof(device->info.card), node);
	rootfs_read(root, text, sizeof(text), DRM_CLASS "/%s/dev", node);
	strsep(&minor_text, ":");
	if (minor_text && device->node_count < GPU_NODES_MAX &&
	    parse_uint(text, 0, UINT32_MAX, &major_number) == 0 &&
	    parse_uint(minor_text, 0, UINT32_MAX, &minor_number) == 0)
		device->nodes[device->node_count++] = makedev(major_number, minor_number);
}

static int compare_devices(const void *left, const void *right)
{
	const struct gpu_device *a = left, *b = right;

	return strverscmp(a->path, b->path);
}

static size_t add_nodes(const struct rootfs *root, DIR *dir, const char *prefix,
			struct gpu_device *devices, size_t count)
{
	const struct dirent *entry;

	rewinddir(dir);
	while ((entry = readdir(dir))) {
		const char *node = entry->d_name;
		uint64_t inode;
		size_t i = 0;

		if (!is_node(node, prefix))
			continue;
		inode = rootfs_inode(root, DRM_CLASS "/%s/device", node);
		while (i < count && devices[i].inode != inode)
			i++;
		if (inode == 0 || i == GPUS_MAX)
			continue;
		if (i == count) {
			devices[count++] = (struct gpu_device){ .inode = inode };
			identify(root, node, &devices[i]);
		}
		add_node(root, node, &devices[i]);
	}
	return count;
}

int gpu_discover(const struct rootfs *root, struct gpu_device *devices)
{
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, DRM_CLASS);
	size_t count;

	if (!dir)
		return negative_errno();
	count = add_nodes(root, dir, "card", devices, 0);
	count = add_nodes(root, dir, "renderD", devices, count);
	qsort(devices, count, sizeof(*devices), compare_devices);
	return (int)count;
}

uint64_t gpu_nodes_signature(const struct rootfs *root)
{
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, DRM_CLASS);
	const struct dirent *entry;
	uint64_t signature = 0;

	/* sysfs never hands out an inode number twice, so a reloaded driver shows as well. */
	while (dir && (entry = readdir(dir)))
		signature = signature * 1000003 + entry->d_ino;
	return signature;
}
