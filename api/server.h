/* HTTP on the event loop's own thread, for up to two listening sockets. */
#pragma once

#include <systemd/sd-event.h>

#include "daemon/store.h"

#define API_CONNECTIONS_MAX 256 /* for each listener */

struct api_server;

/* All that it writes to the store is its count of refused connections. */
int api_server_new(sd_event *event, struct store *store, struct api_server **ret);
void api_server_free(struct api_server *server);

/* The socket stays the caller's. */
int api_server_listen(struct api_server *server, int fd);

/* The time of the last request, or of the server's start. */
uint64_t api_server_last_use_ns(const struct api_server *server);
