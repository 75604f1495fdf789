/* The listener on the shims' socket, its connections, and the timer that drains their rings. */
#include "daemon/shims/server.h"

#include <sys/queue.h>

#include "common/model/quota.h"
#include "common/util/linger.h"
#include "common/util/loop.h"
#include "daemon/shims/control.h"
#include "daemon/shims/samplers.h"

#define DRAIN_GAP_NS (100 * NS_PER_MS)

/* A user's shims share this budget in each drain, so many shims cost no more than one. */
#define USER_RECORDS_MAX 65536

struct shim_connection {
	struct shim_server *server;
	sd_event_source *source;
	uid_t uid;
	uint32_t user_connections; /* how many its user has, with this one */
	struct shim_session session;
	LIST_ENTRY(shim_connection) link;
};

struct shim_server {
	struct shim_context context;
	struct shim_mismatches mismatches;
	sd_event_source *listener, *timer;
	LIST_HEAD(, shim_connection) connections;
	size_t count;
	uint64_t last_close_ns, last_number;
};

DEFINE_CLEANUP(struct shim_server *, shim_server_free)

#define FOR_EACH_CONNECTION(c, server) \
	for (__auto_type(c) = LIST_FIRST(&(server)->connections); (c); (c) = LIST_NEXT(c, link))

/* Adds to the count that each of a user's connections holds, and returns the new count. */
static uint32_t count_connections(struct shim_server *server, uid_t uid, int change)
{
	uint32_t count = 0;

	FOR_EACH_CONNECTION(c, server)
		if (c->uid == uid)
			count = c->user_connections += change;
	return count;
}

static void part_from_sampler(const struct shim_connection *connection)
{
	const struct shim_session *session = &connection->session;

	if (session->sampler)
		sampler_forget_shim(session);
	if (!session->is_sampler)
		return;
	sampler_abandon_hitches(session);
	FOR_EACH_CONNECTION(other, connection->server)
		if (other->session.sampler == session)
			other->session.sampler = NULL;
}

/* Offers a new shim to each sampler, or each shim to a new sampler. */
static void pair_with_sampler(struct shim_connection *connection)
{
	FOR_EACH_CONNECTION(other, connection->server) {
		control_offer_shim(&other->session, &connection->session);
		control_offer_shim(&connection->session, &other->session);
	}
}

static void connection_free(struct shim_connection *connection)
{
	part_from_sampler(connection);
	LIST_REMOVE(connection, link);
	connection->server->count--;
	count_connections(connection->server, connection->uid, -1);
	connection->server->last_close_ns = monotonic_ns();
	sd_event_source_disable_unref(connection->source);
	shim_session_done(&connection->session);
	free(connection);
}

/* Frees the connection if it has ended. */
static void read_one(struct shim_connection *connection, bool socket_is_readable)
{
	struct shim_session *session = &connection->session;
	uint64_t first_hitch = session->context->store->hitches.end;
	bool was_known = session->process.pid || session->is_sampler, is_open;

	session->ring_budget = USER_RECORDS_MAX / connection->user_connections;
	if (session->is_sampler)
		is_open = !socket_is_readable || sampler_read(session);
	else
		is_open = shim_session_read(session, socket_is_readable);
	session->is_sampler = control_is_from_sampler(&session->request);
	if (!was_known && (session->process.pid || session->is_sampler))
		pair_with_sampler(connection);
	if (session->sampler)
		sampler_ask_for_stacks(session, first_hitch);
	if (!is_open)
		connection_free(connection);
}

static void read_all(struct shim_server *server, bool with_sockets)
{
	for (struct shim_connection *c = LIST_FIRST(&server->connections), *next; c; c = next) {
		next = LIST_NEXT(c, link);
		read_one(c, with_sockets);
	}
}

void shim_server_drain(struct shim_server *server)
{
	if (server)
		read_all(server, false);
}

static struct shim_connection *find_request(const struct shim_server *server)
{
	struct shim_connection *connection = LIST_FIRST(&server->connections);

	while (connection && (!connection->session.request.magic || connection->session.is_sampler))
		connection = LIST_NEXT(connection, link);
	return connection;
}

/* A client asks about programs that may have connected, or ended, only a moment before it. */
static void answer_requests(struct shim_server *server)
{
	struct shim_connection *client;

	for (int i = 0; i < SHIMS_MAX && (client = find_request(server)); i++) {
		struct shim_session *sessions[SHIMS_MAX];
		size_t count = 0;

		shim_server_catch_up(server);
		FOR_EACH_CONNECTION(other, server)
			if (other->session.process.pid)
				sessions[count++] = &other->session;
		control_answer(&client->session, sessions, count);
		connection_free(client);
	}
}

static int on_message(sd_event_source *source, int fd, uint32_t events, void *userdata)
{
	struct shim_connection *connection = userdata;
	struct shim_server *server = connection->server;

	read_one(connection, true);
	answer_requests(server);
	return 0;
}

static int on_timer(sd_event_source *source, uint64_t usec, void *userdata)
{
	struct shim_server *server = userdata;

	shim_server_drain(server);
	answer_requests(server);
	return server->count ? timer_start(server->timer, monotonic_ns() + DRAIN_GAP_NS) : 0;
}

/* Returns false if no connection was waiting. */
static bool accept_one(struct shim_server *server)
{
	_cleanup_close_ int fd = accept4(sd_event_source_get_io_fd(server->listener), NULL, NULL,
					 SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct ucred peer = { .uid = UID_UNKNOWN };
	struct shim_connection *connection = NULL;

	if (fd < 0)
		return false;
	getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof(peer) });
	if (quota_allows(SHIMS_MAX, server->count, count_connections(server, peer.uid, 0)))
		connection = calloc(1, sizeof(*connection));
	if (!connection ||
	    sd_event_add_io(sd_event_source_get_event(server->listener), &connection->source, fd,
			    EPOLLIN, on_message, connection) < 0) {
		shim_refuse(server->context.store, fd, SHIM_REFUSED_BUSY);
		close_without_lingering(take_fd(&fd));
		free(connection);
		return true;
	}
	connection->server = server;
	connection->uid = peer.uid;
	connection->user_connections = count_connections(server, peer.uid, 1) ?: 1;
	connection->session = (struct shim_session){
		.context = &server->context,
		.fd = take_fd(&fd),
		.accepted_ns = monotonic_ns(),
		.number = ++server->last_number,
	};
	LIST_INSERT_HEAD(&server->connections, connection, link);
	if (server->count++ == 0)
		timer_start(server->timer, monotonic_ns() + DRAIN_GAP_NS);
	return true;
}

static int on_connect(sd_event_source *source, int listener, uint32_t events, void *userdata)
{
	accept_one(userdata);
	return 0;
}

void shim_server_catch_up(struct shim_server *server)
{
	for (int i = 0; i < SHIMS_MAX && accept_one(server); i++)
		;
	read_all(server, true);
}

int shim_server_new(sd_event *event, int listener, const struct shim_context *context,
		    struct shim_server **ret)
{
	_cleanup_(shim_server_freep) struct shim_server *server = calloc(1, sizeof(*server));
	int r;

	if (!server)
		return -ENOMEM;
	server->context = *context;
	server->context.mismatches = &server->mismatches;
	r = timer_new(event, on_timer, server, &server->timer);
	if (r >= 0)
		r = listener_new(event, listener, on_connect, server, &server->listener);
	if (r < 0)
		return r;
	*ret = take_ptr(server);
	return 0;
}

void shim_server_free(struct shim_server *server)
{
	if (!server)
		return;
	while (!LIST_EMPTY(&server->connections))
		connection_free(LIST_FIRST(&server->connections));
	sd_event_source_disable_unref(server->listener);
	sd_event_source_disable_unref(server->timer);
	free(server);
}

uint64_t shim_server_last_use_ns(const struct shim_server *server, uint64_t now_ns)
{
	if (!server)
		return 0;
	return server->count ? now_ns : server->last_close_ns;
}
