#include "daemon/sockets.h"

#include <fcntl.h>
#include <libgen.h>
#include <netdb.h>
#include <sys/file.h>

#include "common/log.h"

#define LOCK_SUFFIX ".lock"
#ifndef SO_PASSRIGHTS
#define SO_PASSRIGHTS 83
#endif

const struct sockets no_sockets = { .lock = -1, .http = -1, .shim = -1, .tcp = -1 };

struct file_name {
	char path[SOCKET_PATH_SIZE + sizeof(LOCK_SUFFIX)];
};

static struct file_name name_with(const struct sockets *sockets, const char *suffix)
{
	struct file_name name;

	snprintf(name.path, sizeof(name.path), "%s%s", sockets->path, suffix);
	return name;
}

static int choose_path(struct sockets *sockets, const char *wanted)
{
	struct file_name name;
	const char *directory;
	mode_t mask;
	int r;

	snprintf(sockets->path, sizeof(sockets->path), "%s", *wanted ? wanted : SYSTEM_SOCKET);
	name = name_with(sockets, "");
	directory = dirname(name.path);
	/* If this fails, taking the lock says why. */
	mask = umask(022);
	mkdir(directory, 0755);
	umask(mask);
	if (*wanted || access(directory, W_OK) == 0)
		return 0;
	r = user_socket(sockets->path, true);
	if (r < 0)
		return log_errno(r, "cannot write to %s, nor make a private directory for %s",
				 directory, sockets->path);
	return 0;
}

static int take_lock(struct sockets *sockets)
{
	struct file_name name = name_with(sockets, LOCK_SUFFIX);

	for (;;) {
		_cleanup_close_ int fd =
			open(name.path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
		struct stat st;

		if (fd < 0)
			return log_errno(-errno, "cannot create %s", name.path);
		if (flock(fd, LOCK_EX | LOCK_NB) < 0) {
			if (errno != EWOULDBLOCK)
				return log_errno(-errno, "cannot lock %s", name.path);
			log_message("another gpad is already serving %s", sockets->path);
			return -EADDRINUSE;
		}
		/* A daemon that was just leaving may have removed the file that we locked. */
		if (fstat(fd, &st) < 0 || st.st_nlink > 0) {
			sockets->lock = take_fd(&fd);
			return 0;
		}
	}
}

/* Removes what a killed daemon left behind, but nothing that is in use or is not a socket. */
static int remove_stale(const struct sockets *sockets, const char *suffix, int type)
{
	struct file_name name = name_with(sockets, suffix);
	_cleanup_close_ int peer = -1;
	struct stat st;

	if (lstat(name.path, &st) < 0)
		return 0;
	if (!S_ISSOCK(st.st_mode)) {
		log_message("%s exists and is not a socket", name.path);
		return -ENOTSOCK;
	}
	peer = socket_connect(sockets->path, suffix, type);
	if (peer == -ECONNREFUSED)
		unlink(name.path);
	return 0;
}

static int listen_unix(const struct sockets *sockets, const char *suffix, int type, int *ret)
{
	_cleanup_close_ int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	mode_t mask;
	int r = remove_stale(sockets, suffix, type);

	if (r < 0)
		return r;
	socket_address(sockets->path, suffix, &address);
	/* Closing a descriptor that a peer passed can block. Newer kernels let us refuse them. */
	setsockopt(fd, SOL_SOCKET, SO_PASSRIGHTS, &(int){ 0 }, sizeof(int));
	/* Open to all: the directory decides who can reach it. */
	mask = umask(0111);
	r = fd < 0 ? -1 : bind(fd, (struct sockaddr *)&address, sizeof(address));
	umask(mask);
	if (r < 0 || listen(fd, SOMAXCONN) < 0)
		return log_errno(-errno, "cannot listen on %s%s", sockets->path, suffix);
	*ret = take_fd(&fd);
	return 0;
}

static void set_url(struct sockets *sockets, const union ip_address *address)
{
	char host[INET6_ADDRSTRLEN] = "", port[8] = "";

	getnameinfo(&address->any, sizeof(*address), host, sizeof(host), port, sizeof(port),
		    NI_NUMERICHOST | NI_NUMERICSERV);
	snprintf(sockets->url, sizeof(sockets->url),
		 address->any.sa_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
		 port);
}

static int listen_tcp(struct sockets *sockets, union ip_address address)
{
	socklen_t size = sizeof(address);
	int fd;

	if (address.any.sa_family == AF_UNSPEC)
		return 0;
	set_url(sockets, &address);
	fd = sockets->tcp =
		socket(address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int)) < 0 ||
	    bind(fd, &address.any, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
	    getsockname(fd, &address.any, &size) < 0) {
		int r = negative_errno();

		log_message("cannot listen on %s: %s; give --listen another port, or none",
			    sockets->url, strerror(-r));
		return r;
	}
	set_url(sockets, &address);
	return 0;
}

int sockets_open(struct sockets *sockets, const struct settings *settings, bool for_shims)
{
	int r = choose_path(sockets, settings->socket);

	if (r >= 0)
		r = take_lock(sockets);
	if (r >= 0)
		r = listen_tcp(sockets, settings->listen);
	/* The shim's comes first: once a client can connect, so can the program that it runs. */
	if (r >= 0 && for_shims)
		r = listen_unix(sockets, SHIM_SOCKET_SUFFIX, SOCK_SEQPACKET, &sockets->shim);
	if (r >= 0)
		r = listen_unix(sockets, "", SOCK_STREAM, &sockets->http);
	return r;
}

static void remove_and_close(const struct sockets *sockets, const char *suffix, int *fd)
{
	if (*fd >= 0)
		unlink(name_with(sockets, suffix).path);
	closep(fd);
}

void sockets_close(struct sockets *sockets)
{
	closep(&sockets->tcp);
	remove_and_close(sockets, "", &sockets->http);
	remove_and_close(sockets, SHIM_SOCKET_SUFFIX, &sockets->shim);
	remove_and_close(sockets, LOCK_SUFFIX, &sockets->lock);
}
