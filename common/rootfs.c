#include "common/rootfs.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/text.h"

int rootfs_init(struct rootfs *root, const char *directory)
{
	struct stat given, real;

	root->fd = open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (root->fd < 0 || fstat(root->fd, &given) < 0 || stat("/", &real) < 0)
		return negative_errno();
	root->live = given.st_dev == real.st_dev && given.st_ino == real.st_ino;
	return 0;
}

void rootfs_done(struct rootfs *root)
{
	closep(&root->fd);
}

/* A capture's links must not lead out of it, into this machine's own /sys. */
static int open_in_capture(const struct rootfs *root, const char *path, int flags)
{
	struct open_how how = { .flags = (uint64_t)flags, .resolve = RESOLVE_IN_ROOT };
	long fd;

	/* EAGAIN: something was renamed, anywhere, while ".." was being resolved. */
	for (int tries = 0; tries < 32; tries++) {
		fd = syscall(SYS_openat2, root->fd, path, &how, sizeof(how));
		if (fd >= 0 || errno != EAGAIN)
			break;
	}
	return (int)fd;
}

static _printf_(3, 0) int open_path(const struct rootfs *root, int flags, const char *format,
				    va_list args)
{
	char path[PATH_MAX];

	if (root->fd < 0) {
		errno = ENOENT;
		return -1;
	}
	if (vsnprintf(path, sizeof(path), format, args) >= (int)sizeof(path)) {
		errno = ENAMETOOLONG;
		return -1;
	}
	flags |= O_CLOEXEC;
	return root->live ? openat(root->fd, path, flags) : open_in_capture(root, path, flags);
}

/* Opens the path that the calling function's last named parameter and its varargs spell. */
#define OPEN_VARARGS(root, flags, path) \
	({ \
		va_list args_; \
		va_start(args_, path); \
		int fd_ = open_path(root, flags, path, args_); \
		va_end(args_); \
		fd_; \
	})

struct rootfs rootfs_subdir(const struct rootfs *root, const char *path, ...)
{
	return (struct rootfs){ OPEN_VARARGS(root, O_PATH | O_DIRECTORY, path), root->live };
}

ssize_t rootfs_read_bytes(const struct rootfs *root, void *data, size_t size, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_RDONLY, path);
	ssize_t length = fd < 0 ? -1 : read(fd, data, size);

	return length < 0 ? negative_errno() : length;
}

/* One read: sysfs makes the whole value at once, and a second read would only cost a call. */
static int read_text(int fd, char *text, size_t size)
{
	ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);

	if (length < 0) {
		text[0] = '\0';
		return negative_errno();
	}
	while (length > 0 && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return 0;
}

int rootfs_read(const struct rootfs *root, char *text, size_t size, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_RDONLY, path);

	return read_text(fd, text, size);
}

double rootfs_read_number(const struct rootfs *root, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_RDONLY, path);
	char text[32];
	uint64_t magnitude;

	if (read_text(fd, text, sizeof(text)) < 0 ||
	    parse_uint(text + (text[0] == '-'), 0, INT64_MAX, &magnitude) < 0)
		return NAN;
	return text[0] == '-' ? -(double)magnitude : (double)magnitude;
}

int rootfs_link_name(const struct rootfs *root, char *name, size_t size, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_PATH | O_NOFOLLOW, path);
	char target[PATH_MAX];
	ssize_t length = fd < 0 ? -1 : readlinkat(fd, "", target, sizeof(target) - 1);

	if (length < 0) {
		name[0] = '\0';
		return negative_errno();
	}
	target[length] = '\0';
	text_copy(name, size, basename(target));
	return 0;
}

uint64_t rootfs_inode(const struct rootfs *root, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_PATH, path);
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 ? st.st_ino : 0;
}

FILE *rootfs_fopen(const struct rootfs *root, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_RDONLY, path);
	FILE *file = fd < 0 ? NULL : fdopen(fd, "r");

	if (file)
		take_fd(&fd);
	return file;
}

DIR *rootfs_opendir(const struct rootfs *root, const char *path, ...)
{
	_cleanup_close_ int fd = OPEN_VARARGS(root, O_RDONLY | O_DIRECTORY, path);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);

	if (dir)
		take_fd(&fd);
	return dir;
}

uint64_t rootfs_signature(const struct rootfs *root, const char *path)
{
	_cleanup_closedir_ DIR *dir = rootfs_opendir(root, "%s", path);
	const struct dirent *entry;
	uint64_t signature = 0;

	/* sysfs never hands out an inode number twice, so a reloaded driver shows as well. */
	while (dir && (entry = readdir(dir)))
		if (entry->d_name[0] != '.')
			signature = signature * 1000003 + entry->d_ino;
	return signature;
}
