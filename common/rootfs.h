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

/* These two return NULL and set errno on failure. */
FILE *rootfs_fopen(const struct rootfs *root, const char *path, ...) _printf_(2, 3);
DIR *rootfs_opendir(const struct rootfs *root, const char *path, ...) _printf_(2, 3);
