/* Looks ioctls up in the table that generate-ioctl-table.py makes from headers and lists. */
#include "drm-probes/ioctl-names.h"

#include <string.h>
#include <sys/sysmacros.h>

#include "common/util/macros.h"
#include "drm-probes/vendor-nodes.h"

#define DRIVER_NUMBER_FIRST 0x40
#define DRIVER_NUMBER_LAST 0x9F
#define UNNAMED_SIZE sizeof("NVKMS_IOCTL_0xFF")

struct named_ioctl {
	const char *driver; /* empty for DRM's own ioctls; for a vendor's, its node */
	uint32_t number;
	const char *name;
};

/* Sorted by driver, then number. */
static const struct named_ioctl rows[] = {
#include "drm-probes/ioctl-table.inc"
};

static int compare_rows(const void *left, const void *right)
{
	const struct named_ioctl *a = left, *b = right;
	int order = strcmp(a->driver, b->driver);

	return order ? order : (a->number > b->number) - (a->number < b->number);
}

enum family {
	FAMILY_DRM,
	FAMILY_NVIDIA,
	FAMILY_MODESET,
	FAMILY_UVM,
	FAMILY_KFD,
	FAMILIES
};

static const struct {
	const char *driver, *prefix;
} families[FAMILIES] = {
	[FAMILY_DRM] = { "", "DRM_IOCTL_" },
	[FAMILY_NVIDIA] = { "/dev/nvidiactl", "NV_ESC_" },
	[FAMILY_MODESET] = { "/dev/nvidia-modeset", "NVKMS_IOCTL_" },
	[FAMILY_UVM] = { "/dev/nvidia-uvm", "UVM_" },
	[FAMILY_KFD] = { "/dev/kfd", "AMDKFD_IOC_" },
};

/* Only UVM has such numbers, and a program can make up billions of them. */
static const char *name_large_number(uint32_t number)
{
	static char names[LARGE_UNNAMED_IOCTLS_MAX][UNNAMED_SIZE];
	char name[UNNAMED_SIZE];

	snprintf(name, sizeof(name), "UVM_0x%X", number);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!*names[i])
			memcpy(names[i], name, sizeof(name));
		if (strcmp(names[i], name) == 0)
			return names[i];
	}
	return "UVM_0xOTHER";
}

static const char *name_in(enum family family, const char *driver, uint32_t number)
{
	static char unnamed[FAMILIES][UINT8_MAX + 1][UNNAMED_SIZE];
	struct named_ioctl key = { driver ? driver : families[family].driver, number, NULL };
	const struct named_ioctl *found =
		bsearch(&key, rows, ARRAY_SIZE(rows), sizeof(*rows), compare_rows);

	if (found)
		return found->name;
	if (number > UINT8_MAX)
		return name_large_number(number);
	snprintf(unnamed[family][number], UNNAMED_SIZE, "%s0x%02X", families[family].prefix,
		 number);
	return unnamed[family][number];
}

const char *ioctl_name(const char *driver, uint8_t number)
{
	bool is_drivers = number >= DRIVER_NUMBER_FIRST && number <= DRIVER_NUMBER_LAST;

	return name_in(FAMILY_DRM, is_drivers ? driver : NULL, number);
}

const char *vendor_ioctl_name(dev_t node, uint32_t number)
{
	enum family family = minor(node) == NVIDIA_MODESET_MINOR ? FAMILY_MODESET : FAMILY_NVIDIA;

	if (major(node) != NVIDIA_MAJOR)
		family = major(node) == UVM_MAJOR ? FAMILY_UVM : FAMILY_KFD;
	return name_in(family, NULL, number);
}
