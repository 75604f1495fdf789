#include "host-probes/traffic.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "common/text.h"

#define SECTOR_BYTES 512

struct traffic_device {
	char name[32];
	uint64_t in_bytes, out_bytes;
	bool physical;
};

struct traffic_kind {
	const char *file;
	bool (*parse)(char *line, struct traffic_device *ret);
	bool (*is_physical)(const struct rootfs *root, const char *name);
};

static bool matches(const char *patterns, const char *name)
{
	return fnmatch(patterns, name, FNM_EXTMATCH) == 0;
}

static bool parse_disk(char *line, struct traffic_device *ret)
{
	char *name = line + strspn(line, " \t0123456789"), *rest = name;
	uint64_t fields[7];

	strsep(&rest, " \t");
	if (!rest || parse_fields(rest, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields))
		return false;
	text_copy(ret->name, sizeof(ret->name), name);
	ret->in_bytes = fields[2] * SECTOR_BYTES;
	ret->out_bytes = fields[6] * SECTOR_BYTES;
	return true;
}

/* Partitions, and dm, md and loop devices, repeat the traffic of what lies beneath them. */
static bool is_physical_disk(const struct rootfs *root, const char *name)
{
	if (!rootfs_inode(root, "sys/block"))
		return matches("@(@(sd|vd|xvd|hd)+([a-z])|@(mmcblk|sr|fd|nvme+([0-9])n)+([0-9]))",
			       name);
	/* An NVMe path, nvme0c0n1, is counted in its namespace, nvme0n1. */
	return rootfs_inode(root, "sys/block/%s/device", name) && !matches("nvme*c*n*", name);
}

static bool parse_interface(char *line, struct traffic_device *ret)
{
	char *name = line + strspn(line, " "), *rest = name;
	uint64_t fields[9];

	strsep(&rest, ":");
	if (!rest || parse_fields(rest, fields, ARRAY_SIZE(fields)) < ARRAY_SIZE(fields))
		return false;
	text_copy(ret->name, sizeof(ret->name), name);
	ret->in_bytes = fields[0];
	ret->out_bytes = fields[8];
	return true;
}

static bool has_interface_hardware(const struct rootfs *root)
{
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, "sys/class/net");
	const struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (rootfs_inode(root, "sys/class/net/%s/device", entry->d_name))
			return true;
	return false;
}

/* Bridges, bonds and tunnels repeat traffic. In a container, the veth "eth0" is all there is. */
static bool is_physical_interface(const struct rootfs *root, const char *name)
{
	return rootfs_inode(root, "sys/class/net/%s/device", name) ||
	       (matches("@(eth|en|wl|ww)*([!.])", name) && !has_interface_hardware(root));
}

const struct traffic_kind disk_traffic = { "proc/diskstats", parse_disk, is_physical_disk };
const struct traffic_kind network_traffic = { "proc/net/dev", parse_interface,
					      is_physical_interface };

void traffic_probe_done(struct traffic_probe *probe)
{
	free(probe->devices);
}

/* The order seldom changes, so the search starts where the device is likely to be. */
static const struct traffic_device *find(const struct traffic_probe *probe, const char *name,
					 size_t likely)
{
	for (size_t i = 0; i < probe->count; i++) {
		const struct traffic_device *device = &probe->devices[(likely + i) % probe->count];

		if (strcmp(device->name, name) == 0)
			return device;
	}
	return NULL;
}

int traffic_read(struct traffic_probe *probe, const struct traffic_kind *kind,
		 const struct rootfs *root, uint64_t now_ns, struct traffic_rates *ret)
{
	_cleanup_free_ struct traffic_device *devices = NULL;
	_cleanup_fclose_ FILE *file = rootfs_fopen(root, "%s", kind->file);
	size_t count = 0, capacity = 0;
	double in = 0, out = 0;
	char line[512];

	*ret = (struct traffic_rates){ NAN, NAN };
	if (!file)
		return negative_errno();
	while (count < TRAFFIC_DEVICES_MAX && fgets(line, sizeof(line), file)) {
		const struct traffic_device *before;
		struct traffic_device now;

		if (!kind->parse(line, &now))
			continue;
		before = find(probe, now.name, count);
		now.physical = before ? before->physical : kind->is_physical(root, now.name);
		/* A device that is new, or was made anew, only sets a baseline. */
		if (before && now.physical) {
			in += (double)SUB_OR_ZERO(now.in_bytes, before->in_bytes);
			out += (double)SUB_OR_ZERO(now.out_bytes, before->out_bytes);
		}
		if (count == capacity) {
			void *larger;

			capacity = MAX(2 * capacity, probe->count + 8);
			larger = reallocarray(devices, capacity, sizeof(*devices));
			if (!larger)
				return -ENOMEM;
			devices = larger;
		}
		devices[count++] = now;
	}
	if (probe->read_ns && now_ns > probe->read_ns) {
		ret->in = in / ns_to_s(now_ns - probe->read_ns);
		ret->out = out / ns_to_s(now_ns - probe->read_ns);
	}
	free(probe->devices);
	*probe = (struct traffic_probe){ take_ptr(devices), count, now_ns };
	return 0;
}
