/* Tells the kind of a descriptor from its link in /proc. */
#include "stack-sampler/sampling/descriptors.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

#include "common/util/text.h"

#define MEMORY_DEVICES_MAJOR 1

static const char *socket_kind(const char *link, struct descriptor_info *info)
{
	char protocol[32] = "";

	getxattr(link, "system.sockprotoname", protocol, sizeof(protocol) - 1);
	info->is_stream = text_matches(protocol, "@(?(MP)TCP?(v6)|UNIX-STREAM)");
	if (text_after(protocol, "UNIX"))
		return "unix socket";
	if (text_after(protocol, "TCP"))
		return "tcp socket";
	return text_after(protocol, "UDP") ? "udp socket" : "socket";
}

static const char *kind_of(const char *link, struct descriptor_info *info)
{
	if (S_ISSOCK(info->mode))
		return socket_kind(link, info);
	if (S_ISFIFO(info->mode))
		return "pipe";
	if (text_matches(info->path, "/dev/@(tty*|pts/*|console)"))
		return "terminal";
	if (S_ISCHR(info->mode) || S_ISBLK(info->mode))
		return "device";
	return S_ISDIR(info->mode) ? "directory" : "file";
}

void descriptor_read(const struct sampled_process *process, int fd, struct descriptor_info *ret)
{
	const char *anonymous;
	struct statx st;
	char link[64];
	ssize_t length;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", process->pid, fd);
	length = readlink(link, ret->path, sizeof(ret->path) - 1);
	ret->path[MAX(length, 0)] = ret->kind[0] = '\0';
	ret->mode = 0;
	ret->is_stream = ret->is_endless = false;
	/* The file may be on the very server that the thread is waiting for, so it is not asked. */
	if (length <= 0 || statx(AT_FDCWD, link, AT_STATX_DONT_SYNC, STATX_TYPE, &st) < 0)
		return;
	ret->mode = st.stx_mode & S_IFMT;
	ret->is_endless = S_ISCHR(ret->mode) && st.stx_rdev_major == MEMORY_DEVICES_MAJOR;
	anonymous = text_after(ret->path, "anon_inode:");
	if (anonymous) {
		anonymous += *anonymous == '[';
		snprintf(ret->kind, sizeof(ret->kind), "%.*s", (int)strcspn(anonymous, "]"),
			 anonymous);
		ret->mode = 0;
	} else {
		text_copy(ret->kind, sizeof(ret->kind), kind_of(link, ret));
	}
	if (ret->path[0] != '/')
		ret->path[0] = '\0';
}

bool descriptor_blocks(const struct sampled_process *process, int fd)
{
	const char *flags;
	char text[256];

	rootfs_read(&process->directory, text, sizeof(text), "fdinfo/%d", fd);
	flags = text_find_line(text, "flags:");
	return flags && !(strtoul(flags, NULL, 8) & O_NONBLOCK);
}
