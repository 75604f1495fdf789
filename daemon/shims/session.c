/* Reads and validates what one connection sends, by socket and by ring. */
#include "daemon/shims/session.h"

#include <linux/sockios.h>
#include <sys/ioctl.h>

#include "common/util/fd-passing.h"
#include "common/util/linger.h"
#include "common/util/text.h"
#include "daemon/frames/frame-log.h"
#include "host-probes/process.h"

#define HELLO_TIMEOUT_NS (5 * NS_PER_S)
/* A correct shim sends at most its backlog and one socket buffer. The cap ends a flood. */
#define SOCKET_RECORDS_MAX 16384

void shim_session_done(struct shim_session *session)
{
	shim_ring_done(&session->ring);
	close_without_lingering(take_fd(&session->fd));
}

/* It does not matter if this fails: a shim that has already exited has still left its frames. */
static void answer(int fd, enum shim_status status, int ring_fd)
{
	struct shim_welcome welcome = { SHIM_MAGIC, SHIM_VERSION, status };

	send_with_fd(fd, &welcome, sizeof(welcome), ring_fd);
}

void shim_refuse(struct store *store, int fd, enum shim_status status)
{
	store->losses[LOSS_REFUSED_SHIMS]++;
	answer(fd, status, -1);
}

/* Fills in the id and name for the pid. False: it has exited, or started after `boottime_ns`. */
static bool read_identity(const struct rootfs *root, uint64_t boottime_ns,
			  struct process_info *info)
{
	struct process_reading reading;

	if (process_read(root, info->id.pid, &reading) < 0 ||
	    reading.start_boottime_ns > boottime_ns)
		return false;
	info->id = reading.id;
	text_copy(info->name, sizeof(info->name), reading.name);
	return true;
}

static struct process_info identify(const struct shim_context *context, struct process_info info,
				    const struct shim_hello *hello)
{
	const struct process *known;

	if (read_identity(context->root, hello->boottime_ns, &info))
		return info;
	/* The process has exited. The kernel probes may have seen it; if not, trust the hello. */
	known = store_find_pid(context->store, info.id.pid);
	if (known && known->info.uid == info.uid &&
	    (!known->last_sample || known->exited_ns > hello->instance))
		return known->info;
	text_copy(info.name, sizeof(info.name), hello->name);
	return info;
}

static enum shim_status read_hello(struct shim_session *session, const void *message, size_t length)
{
	const struct shim_context *context = session->context;
	socklen_t peer_size = sizeof(struct ucred);
	struct shim_hello hello = { 0 };
	struct process_info info;
	struct process *process;
	struct ucred peer;

	if (getsockopt(session->fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) < 0)
		return SHIM_REFUSED_IDENTITY;
	session->uid = peer.uid;
	memcpy(&hello, message, MIN(length, sizeof(hello)));
	if (hello.magic == CONTROL_MAGIC && length >= sizeof(session->request)) {
		memcpy(&session->request, message, sizeof(session->request));
		return SHIM_ACCEPTED;
	}
	info = (struct process_info){ .id.pid = peer.pid, .uid = peer.uid };
	if (hello.magic == SHIM_MAGIC && hello.version != SHIM_VERSION &&
	    read_identity(context->root, UINT64_MAX, &info))
		mismatches_add(context->mismatches, &info, hello.version < SHIM_VERSION,
			       monotonic_ns());
	if (length != sizeof(hello) || hello.magic != SHIM_MAGIC || hello.version != SHIM_VERSION)
		return SHIM_REFUSED_PROTOCOL;
	/* The process is outside the daemon's PID namespace. */
	if (peer.pid <= 0)
		return SHIM_REFUSED_IDENTITY;

	info = identify(context, info, &hello);
	process = shim_ring_init(&session->ring) < 0
			  ? NULL
			  : store_watch_process(context->store, &info, monotonic_ns());
	if (!process)
		return SHIM_REFUSED_BUSY;
	frame_log_meet_shim(context->store, process);
	process->shim.run = hello.run;
	session->takes_clients = hello.flags & SHIM_TAKES_CLIENTS;
	session->process = info.id;
	session->instance = hello.instance;
	session->run = hello.run;
	answer(session->fd, SHIM_ACCEPTED, session->ring.fd);
	return SHIM_ACCEPTED;
}

void shim_context_before_frames(const struct shim_context *context)
{
	ioctl_probe_read_stalls(context->ioctls);
	job_monitor_read_events(context->jobs);
}

static void after_frames(const struct shim_context *context, struct process *process)
{
	join_follow_drawing(context->ioctls, process);
	job_monitor_settle_frames(context->jobs, process);
}

static struct process *prepare_for_frames(const struct shim_session *session)
{
	shim_context_before_frames(session->context);
	return store_find_process(session->context->store, session->process);
}

static bool is_valid(const struct shim_message *header, size_t body_size)
{
	if (header->type == SHIM_MESSAGE_RENDERER)
		return header->count >= 1 && header->count <= SHIM_RENDERERS_MAX &&
		       body_size == sizeof(struct shim_renderer);
	return header->type == SHIM_MESSAGE_RECORDS && header->count >= 1 &&
	       header->count <= SHIM_BATCH_RECORDS &&
	       body_size == header->count * sizeof(union shim_record);
}

static enum shim_status read_message(struct shim_session *session, const char *message,
				     size_t length)
{
	const struct shim_context *context = session->context;
	struct process *process = prepare_for_frames(session);
	uint64_t now_ns = monotonic_ns();
	struct shim_renderer renderer;
	struct shim_message header;
	union shim_record record;

	if (!process)
		return SHIM_REFUSED_IDENTITY;
	if (length < sizeof(header))
		return SHIM_REFUSED_PROTOCOL;
	memcpy(&header, message, sizeof(header));
	if (!is_valid(&header, length - sizeof(header)))
		return SHIM_REFUSED_PROTOCOL;
	session->socket_records += header.type == SHIM_MESSAGE_RECORDS ? header.count : 1;
	if (session->socket_records > SOCKET_RECORDS_MAX)
		return SHIM_REFUSED_BUSY;
	if (header.type == SHIM_MESSAGE_RENDERER) {
		memcpy(&renderer, message + sizeof(header), sizeof(renderer));
		frame_log_add_renderer(process, session->instance, header.count, &renderer);
		return SHIM_ACCEPTED;
	}
	for (size_t i = 0; i < header.count; i++) {
		memcpy(&record, message + sizeof(header) + i * sizeof(record), sizeof(record));
		frame_log_add_record(context->store, process, context->rule, session->instance,
				     &record, now_ns);
	}
	after_frames(context, process);
	return SHIM_ACCEPTED;
}

/* Reads until the socket is empty. Returns false if the connection is over. */
static bool read_socket(struct shim_session *session)
{
	static char message[sizeof(struct shim_message) +
			    (SHIM_BATCH_RECORDS + 1) * sizeof(union shim_record)];

	while (!session->request.magic) {
		enum shim_status status;
		ssize_t length = receive_without_lingering(session->fd, message, sizeof(message));

		if (length <= 0)
			return length == -EAGAIN;
		status = session->process.pid ? read_message(session, message, (size_t)length)
					      : read_hello(session, message, (size_t)length);
		if (status != SHIM_ACCEPTED) {
			shim_refuse(session->context->store, session->fd, status);
			return false;
		}
	}
	return true;
}

static bool read_ring(struct shim_session *session, uint32_t budget)
{
	const struct shim_context *context = session->context;
	struct process *process = prepare_for_frames(session);
	uint64_t now_ns = monotonic_ns();
	union shim_record record;

	if (!process)
		return false;
	/* Stop at the budget. Reading up to the mark also tells the shim that we are alive. */
	if (budget && session->ring.end - session->ring.read > budget)
		session->ring.end = session->ring.read + budget;
	while (shim_ring_next(&session->ring, &record))
		frame_log_add_record(context->store, process, context->rule, session->instance,
				     &record, now_ns);
	after_frames(context, process);
	return true;
}

bool shim_session_read(struct shim_session *session, bool socket_is_readable)
{
	bool ring_has_frames = shim_ring_mark(&session->ring), open = true;

	/* Frames in the socket are older than the first in the ring. */
	if (socket_is_readable || session->ring.read == 0)
		open = read_socket(session);
	if (!open)
		ring_has_frames = shim_ring_mark(&session->ring);
	if (ring_has_frames && !read_ring(session, open ? session->ring_budget : 0))
		return false;
	if (open && !session->process.pid && !session->request.magic &&
	    monotonic_ns() - session->accepted_ns > HELLO_TIMEOUT_NS) {
		shim_refuse(session->context->store, session->fd, SHIM_REFUSED_PROTOCOL);
		return false;
	}
	return open;
}

bool shim_session_send_client(struct shim_session *session, int fd)
{
	struct shim_message message = { .type = SHIM_MESSAGE_CLIENT };
	int unread = 0;

	/* Descriptors in flight count against our limit, so they must not pile up unread. */
	if (ioctl(session->fd, SIOCOUTQ, &unread) == 0 && unread == 0)
		session->clients_waiting = 0;
	if (session->clients_waiting >= 2 * SHIM_CLIENTS_MAX ||
	    send_with_fd(session->fd, &message, sizeof(message), fd) < 0)
		return false;
	session->clients_waiting++;
	session->ring.shared->clients = ++session->clients_sent;
	return true;
}
