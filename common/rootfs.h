/*
 * Every read of /sys and /proc goes through here, so that a captured machine can be replayed.
 * Paths are printf formats without a leading slash. Safe to use from any thread.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/macros.h"

struct rootfs {
	int fd;
	bool live; /* the running system, not a capture */
};

int rootfs_init(struct rootfs *root, const char *directory);
void rootfs_done(struct rootfs *root);

/*
 * A directory as a root of its own, which spares each read the walk to it. If it is missing, every
 * read from it fails. In a capture, links and ".." do not lead out of it.
 */
struct rootfs rootfs_subdir(const struct rootfs *root, const char *path, ...) _printf_(2, 3);
#define _cleanup_rootfs_ _cleanup_(rootfs_done)

/* What one read gives. Returns its length, or a negative errno. */
ssize_t rootfs_read_bytes(const struct rootfs *root, void *data, size_t size, const char *path, ...)
	_printf_(4, 5);

/* The first size - 1 bytes of a file, less trailing white space. Empty on failure. */
int rootfs_read(const struct rootfs *root, char *text, size_t size, const char *path, ...)
	_printf_(4, 5);

/* A file that holds one integer, or NAN. */
double rootfs_read_number(const struct rootfs *root, const char *path, ...) _printf_(2, 3);

/* The last component of a link's target. Empty on failure. */
int rootfs_link_name(const struct rootfs *root, char *name, size_t size, const char *path, ...)
	_printf_(4, 5);

/* The inode number of what a path leads to, or 0 if there is nothing. */
uint64_t rootfs_inode(const struct rootfs *root, const char *path, ...) _printf_(2, 3);

/* A number that changes when a directory's entries do. 0 if it is empty or missing. */
uint64_t rootfs_signature(const struct rootfs *root, const char *path);

/* These two return NULL and set errno on failure. */
FILE *rootfs_fopen(const struct rootfs *root, const char *path, ...) _printf_(2, 3);
DIR *rootfs_opendir(const struct rootfs *root, const char *path, ...) _printf_(2, 3);
