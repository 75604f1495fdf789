/* A socket that the shim keeps open, in a program that may close it and reuse the number. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "common/macros.h"

struct own_socket {
	int fd; /* 0: none */
	ino_t inode;
};

/* Takes the descriptor over. A program that closed its standard output must not print to it. */
static inline struct own_socket own_socket_adopt(int given)
{
	_cleanup_close_ int low = given <= STDERR_FILENO ? given : -1;
	_cleanup_close_ int fd = low >= 0 ? fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : given;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return (struct own_socket){ 0 };
	return (struct own_socket){ take_fd(&fd), st.st_ino };
}

static inline bool own_socket_is_intact(const struct own_socket *socket)
{
	struct stat st;

	return socket->fd && fstat(socket->fd, &st) == 0 && S_ISSOCK(st.st_mode) &&
	       st.st_ino == socket->inode;
}

static inline void own_socket_close(struct own_socket *socket)
{
	if (own_socket_is_intact(socket))
		close(socket->fd);
	socket->fd = 0;
}
