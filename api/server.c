#include "api/server.h"

#include <microhttpd.h>
#include <string.h>

#include "api/routes.h"
#include "common/loop.h"

#define LISTENERS_MAX 2
#define IDLE_TIMEOUT_S 10
#define TARGET_BYTES_MAX 512

/* Counted apart, so that a crowd on the TCP port cannot lock out the Unix socket. */
struct listener {
	struct api_server *server;
	sd_event_source *source;
	size_t connections;
};

struct api_server {
	struct store *store;
	sd_event *event;
	struct MHD_Daemon *mhd;
	sd_event_source *io, *timer;
	struct listener listeners[LISTENERS_MAX];
	size_t listener_count;
	struct listener *accepting; /* the one whose connection MHD is being given */
	struct MHD_Response *snapshot;
	uint64_t snapshot_sample;
	uint64_t last_use_ns;
};

DEFINE_CLEANUP(struct api_server *, api_server_free)

/* For a request that must not reach MHD's parser, or a connection that has no room in MHD. */
static void refuse(int fd, unsigned int status, const char *message)
{
	_cleanup_free_ char *body = reply_dump(reply_error(status, "%s", message));
	char text[512];
	int length = snprintf(text, sizeof(text),
			      "HTTP/1.1 %u %s\r\nContent-Type: application/json\r\n"
			      "Content-Length: %zu\r\nConnection: close\r\n\r\n%s",
			      status, MHD_get_reason_phrase_for(status), body ? strlen(body) : 0,
			      body ? body : "");

	send(fd, text, MIN((size_t)length, sizeof(text) - 1), MSG_DONTWAIT | MSG_NOSIGNAL);
	shutdown(fd, SHUT_RDWR);
}

/* MHD never answers a target with hundreds of arguments, and cuts one short at a NUL. */
static void *on_target(void *userdata, const char *target, struct MHD_Connection *connection)
{
	int fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;

	if (target && strlen(target) > TARGET_BYTES_MAX)
		refuse(fd, MHD_HTTP_URI_TOO_LONG, "the path and query are longer than 512 bytes");
	else if (target && strstr(target, "%00"))
		refuse(fd, MHD_HTTP_BAD_REQUEST, "the path or query holds a NUL byte");
	return NULL;
}

static struct MHD_Response *response_new(struct reply reply)
{
	char *text = reply_dump(reply);
	struct MHD_Response *response =
		text ? MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE)
		     : NULL;

	if (!response) {
		free(text);
		return NULL;
	}
	MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
	MHD_add_response_header(response, MHD_HTTP_HEADER_CACHE_CONTROL, "no-store");
	MHD_add_response_header(response, "X-Content-Type-Options", "nosniff");
	if (reply.status == MHD_HTTP_METHOD_NOT_ALLOWED)
		MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
	return response;
}

static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply reply)
{
	struct MHD_Response *response = response_new(reply);
	enum MHD_Result result;

	if (!response)
		return MHD_NO;
	result = MHD_queue_response(connection, reply.status, response);
	MHD_destroy_response(response);
	return result;
}

/* However many clients ask, a sample is serialised once. */
static enum MHD_Result send_snapshot(struct api_server *server, struct MHD_Connection *connection,
				     const struct request *request)
{
	if (!server->snapshot || server->snapshot_sample != server->store->sample) {
		MHD_destroy_response(server->snapshot);
		server->snapshot = response_new(route_request(server->store, request));
		server->snapshot_sample = server->store->sample;
	}
	return server->snapshot ? MHD_queue_response(connection, MHD_HTTP_OK, server->snapshot)
				: MHD_NO;
}

static enum MHD_Result add_argument(void *userdata, enum MHD_ValueKind kind, const char *name,
				    const char *value)
{
	struct request *request = userdata;

	if (*name || value)
		request->arguments[request->argument_count++] = (struct argument){ name, value };
	return request->argument_count < ARGUMENTS_MAX ? MHD_YES : MHD_NO;
}

static bool has_body(struct MHD_Connection *connection)
{
	const char *length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
							 MHD_HTTP_HEADER_CONTENT_LENGTH);

	return (length && strcmp(length, "0") != 0) ||
	       MHD_lookup_connection_value(connection, MHD_HEADER_KIND,
					   MHD_HTTP_HEADER_TRANSFER_ENCODING);
}

static enum MHD_Result on_request(void *userdata, struct MHD_Connection *connection,
				  const char *path, const char *method, const char *version,
				  const char *upload, size_t *upload_size, void **state)
{
	struct api_server *server = userdata;
	struct request request = { .path = path };

	/* A reply at the first call closes the connection, before any body is read. */
	if (strcmp(method, MHD_HTTP_METHOD_GET) != 0 && strcmp(method, MHD_HTTP_METHOD_HEAD) != 0)
		return send_reply(connection, reply_error(MHD_HTTP_METHOD_NOT_ALLOWED,
							  "the API only reads: use GET"));
	if (has_body(connection))
		return send_reply(connection, reply_error(MHD_HTTP_CONTENT_TOO_LARGE,
							  "a request cannot have a body"));
	if (!*state) {
		*state = server;
		return MHD_YES;
	}

	server->last_use_ns = monotonic_ns();
	MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_argument, &request);
	if (request_is_snapshot(&request))
		return send_snapshot(server, connection, &request);
	return send_reply(connection, route_request(server->store, &request));
}

static void on_connection(void *userdata, struct MHD_Connection *connection, void **context,
			  enum MHD_ConnectionNotificationCode code)
{
	struct api_server *server = userdata;
	struct listener *listener;

	if (code == MHD_CONNECTION_NOTIFY_STARTED)
		*context = server->accepting;
	listener = *context;
	if (listener && code == MHD_CONNECTION_NOTIFY_STARTED)
		listener->connections++;
	else if (listener)
		listener->connections--;
}

static int run(struct api_server *server)
{
	MHD_UNSIGNED_LONG_LONG timeout_ms;

	MHD_run(server->mhd);
	if (MHD_get_timeout(server->mhd, &timeout_ms) == MHD_NO)
		return sd_event_source_set_enabled(server->timer, SD_EVENT_OFF);
	/* With work left over the answer is 0, and a time in the past fires without a wait. */
	return timer_start(server->timer, timeout_ms ? monotonic_ns() + timeout_ms * NS_PER_MS : 0);
}

static int on_io(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	return run(userdata);
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	return run(userdata);
}

static int on_connect(sd_event_source *source, int listening, uint32_t events, void *userdata)
{
	struct listener *listener = userdata;
	struct api_server *server = listener->server;
	struct sockaddr_storage peer;
	socklen_t size = sizeof(peer);
	_cleanup_close_ int fd =
		accept4(listening, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);

	if (fd < 0)
		return 0;
	if (listener->connections >= API_CONNECTIONS_MAX) {
		server->store->losses[LOSS_REFUSED_CONNECTIONS]++;
		refuse(fd, MHD_HTTP_SERVICE_UNAVAILABLE, "too many connections: the limit is 256");
		return 0;
	}
	server->accepting = listener;
	MHD_add_connection(server->mhd, take_fd(&fd), (struct sockaddr *)&peer, size);
	return run(server);
}

int api_server_new(sd_event *event, struct store *store, struct api_server **ret)
{
	_cleanup_(api_server_freep) struct api_server *server = calloc(1, sizeof(*server));
	int r;

	if (!server)
		return -ENOMEM;
	server->store = store;
	server->event = event;
	server->last_use_ns = monotonic_ns();
	/* clang-format off */
	server->mhd = MHD_start_daemon(
		MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, on_request, server,
		MHD_OPTION_CONNECTION_TIMEOUT, (unsigned int)IDLE_TIMEOUT_S,
		MHD_OPTION_URI_LOG_CALLBACK, on_target, NULL,
		MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
		MHD_OPTION_END);
	/* clang-format on */
	if (!server->mhd)
		return negative_errno();
	r = timer_new(event, on_timer, server, &server->timer);
	if (r < 0)
		return r;
	r = sd_event_add_io(event, &server->io,
			    MHD_get_daemon_info(server->mhd, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd,
			    EPOLLIN, on_io, server);
	if (r < 0)
		return r;
	*ret = take_ptr(server);
	return 0;
}

void api_server_free(struct api_server *server)
{
	if (!server)
		return;
	for (size_t i = 0; i < server->listener_count; i++)
		sd_event_source_disable_unref(server->listeners[i].source);
	sd_event_source_disable_unref(server->io);
	sd_event_source_disable_unref(server->timer);
	MHD_stop_daemon(server->mhd);
	MHD_destroy_response(server->snapshot);
	free(server);
}

int api_server_listen(struct api_server *server, int fd)
{
	struct listener *listener;

	if (server->listener_count == LISTENERS_MAX)
		return -ENOSPC;
	listener = &server->listeners[server->listener_count++];
	listener->server = server;
	return listener_new(server->event, fd, on_connect, listener, &listener->source);
}

uint64_t api_server_last_use_ns(const struct api_server *server)
{
	return server->last_use_ns;
}
