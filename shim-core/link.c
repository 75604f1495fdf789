/* Connects to the daemon, and sends it the backlog: by socket at first, then by shared ring. */
#include "shim-core/link.h"

#include <poll.h>
#include <sys/mman.h>

#include "common/protocol/control.h"
#include "common/protocol/socket-path.h"
#include "common/util/clock.h"
#include "common/util/fd-passing.h"
#include "shim-core/backlog.h"
#include "shim-core/finish-transfer.h"
#include "shim-core/front-end.h"
#include "shim-core/own-fd.h"
#include "shim-core/renderers.h"
#include "shim-core/sandbox.h"
#include "shim-core/shim.h"

#define CHECK_GAP_NS (250 * NS_PER_MS)
#define REFUSED_GAP_NS (10 * NS_PER_S)
#define WELCOME_WAIT_MS 100

/* A try-lock for the link. A thread that finds it held leaves its frame in the backlog. */
static SWAP_DATA atomic_flag busy = ATOMIC_FLAG_INIT;

static SWAP_DATA struct link {
	struct own_fd socket;
	struct shared_ring *ring;
	uint32_t written, seen_read;
	uint32_t renderers_sent, clients_seen;
	uint64_t cursor;  /* in the backlog */
	uint64_t next_ns; /* no system calls until then */
} current;

static SWAP_DATA _Atomic uint64_t instance;
static SWAP_DATA _Atomic bool client_waits;
const struct region_thread *link_region_threads;
static uint64_t run;
static char socket_path[SOCKET_PATH_SIZE + 1]; /* the named one; if it was cut, it is too long */

/* Read at load time, because the program may clear its environment. */
__attribute__((constructor)) static void read_environment(void)
{
	KEEP_ERRNO_IN_SCOPE;
	const char *text = secure_getenv(RUN_VARIABLE);

	run = text ? strtoull(text, NULL, 16) : 0;
	if (named_socket())
		snprintf(socket_path, sizeof(socket_path), "%s", named_socket());
}

static int connect_to_daemon(void)
{
	char tried[SOCKET_PATH_SIZE];

	return *socket_path ? socket_connect(socket_path, SHIM_SOCKET_SUFFIX, SOCK_SEQPACKET)
			    : daemon_connect(SHIM_SOCKET_SUFFIX, SOCK_SEQPACKET, tried);
}

static void disconnect(uint64_t next_ns)
{
	SYSTEM_CALLS_OR_RETURN();

	own_fd_close(&current.socket);
	if (current.ring)
		munmap(current.ring, sizeof(*current.ring));
	current = (struct link){ .next_ns = next_ns };
}

static void send_hello(void)
{
	int buffer_bytes = 2 * sizeof(union shim_record) * BACKLOG_RECORDS;
	struct own_fd socket = own_fd_adopt(connect_to_daemon());
	struct shim_hello hello = {
		.magic = SHIM_MAGIC,
		.version = SHIM_VERSION,
		.flags = front_end.hello_flags,
		.instance = instance,
		.boottime_ns = clock_ns(CLOCK_BOOTTIME),
		.run = run,
	};

	if (!socket.fd)
		return;
	/* Room for the whole backlog, so that a program about to exit can hand it all over. */
	setsockopt(socket.fd, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof(buffer_bytes));
	snprintf(hello.name, sizeof(hello.name), "%s", program_invocation_short_name);
	/* A daemon that refuses at once can make this fail. Its answer is still there to read. */
	send_with_fd(socket.fd, &hello, sizeof(hello), -1);
	current = (struct link){ .socket = socket };
}

static bool map_ring(int fd)
{
	void *ring = MAP_FAILED;

	/* Populated at once, which costs far less than a page fault in every 25th frame. */
	if (is_safe_to_map(fd, sizeof(*current.ring)))
		ring = mmap(NULL, sizeof(*current.ring), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_POPULATE, fd, 0);
	current.ring = ring == MAP_FAILED ? NULL : ring;
	if (!current.ring)
		return false;
	current.ring->region_threads = (uintptr_t)link_region_threads;
	current.ring->finish_transfer = FINISH_TRANSFER_ADDRESS;
	return true;
}

static void receive_welcome(uint64_t now_ns)
{
	struct shim_welcome welcome = { 0 };
	_cleanup_close_ int fd = -1;
	ssize_t length = receive_with_fd(current.socket.fd, &welcome, sizeof(welcome), &fd);

	if (length == -EAGAIN)
		return;
	if (length <= 0) {
		disconnect(now_ns + CHECK_GAP_NS);
		return;
	}
	if (welcome.magic != SHIM_MAGIC || welcome.version != SHIM_VERSION ||
	    welcome.status != SHIM_ACCEPTED || !map_ring(fd))
		disconnect(now_ns + REFUSED_GAP_NS);
}

/* A failed send is not retried, since that would add a system call to every frame. */
static void send_renderers(void)
{
	struct {
		struct shim_message header;
		struct shim_renderer renderer;
	} message;

	while (renderers_get(current.renderers_sent + 1, &message.renderer)) {
		message.header =
			(struct shim_message){ SHIM_MESSAGE_RENDERER, ++current.renderers_sent };
		send_with_fd(current.socket.fd, &message, sizeof(message), -1);
	}
}

static void send_by_socket(uint64_t now_ns)
{
	static struct {
		struct shim_message header;
		union shim_record records[SHIM_BATCH_RECORDS];
	} batch;

	for (;;) {
		uint64_t cursor = current.cursor;
		uint32_t count = 0;

		while (count < SHIM_BATCH_RECORDS && backlog_next(&cursor, &batch.records[count]))
			count++;
		if (count == 0)
			return;
		batch.header = (struct shim_message){ SHIM_MESSAGE_RECORDS, count };
		if (send_with_fd(current.socket.fd, &batch,
				 sizeof(batch.header) + count * sizeof(*batch.records), -1) < 0) {
			current.next_ns = now_ns + CHECK_GAP_NS;
			return;
		}
		current.cursor = cursor;
	}
}

static void send_by_ring(void)
{
	while (backlog_next(&current.cursor,
			    &current.ring->slots[current.written % SHIM_RING_SLOTS])) {
		atomic_store_explicit(&current.ring->written, ++current.written,
				      memory_order_release);
		/* The daemon must see the count before the next slot starts to change. */
		atomic_thread_fence(memory_order_release);
	}
}

static bool daemon_is_reading(void)
{
	uint32_t before = current.seen_read;

	current.seen_read = atomic_load_explicit(&current.ring->read, memory_order_relaxed);
	return current.seen_read != before;
}

static bool daemon_has_hung_up(void)
{
	char byte;
	ssize_t length = recv(current.socket.fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);

	return length == 0 || (length < 0 && errno != EAGAIN);
}

/* Makes the system calls that connect, reconnect and check on the daemon. */
static RARE_CODE void maintain(uint64_t now_ns)
{
	NO_CANCELLATION_IN_SCOPE;
	SYSTEM_CALLS_OR_RETURN();

	if (current.socket.fd &&
	    (!own_fd_is_intact(&current.socket) || (current.ring && daemon_has_hung_up())))
		disconnect(now_ns);
	if (!current.socket.fd)
		send_hello();
	if (current.socket.fd)
		send_renderers();
	if (!current.socket.fd || current.ring) {
		current.next_ns = now_ns + CHECK_GAP_NS;
		return;
	}
	receive_welcome(now_ns);
	if (current.socket.fd && !current.ring)
		send_by_socket(now_ns);
}

static void note_client(void)
{
	if (current.ring && current.ring->clients != current.clients_seen)
		client_waits = true;
}

static SWAP_CODE void step(uint64_t now_ns, bool last_chance)
{
	if (!try_claim(&busy))
		return;
	if (!instance)
		instance = now_ns;
	if (current.ring && now_ns >= current.next_ns && daemon_is_reading())
		current.next_ns = now_ns + CHECK_GAP_NS;
	if (now_ns >= current.next_ns || last_chance ||
	    (current.ring && renderers_get(current.renderers_sent + 1, NULL)))
		maintain(now_ns);
	if (current.ring)
		send_by_ring();
	note_client();
	unclaim(&busy);
}

SWAP_CODE void link_start(void)
{
	if (instance)
		return;
	backlog_prepare();
	step(monotonic_ns(), false);
}

static int receive_client(void)
{
	NO_CANCELLATION_IN_SCOPE;
	struct shim_message message = { 0 };
	_cleanup_close_ int fd = -1;
	uint32_t sent;
	SYSTEM_CALLS_OR_RETURN(-1);

	if (!current.ring)
		return -1;
	sent = current.ring->clients;
	if (!own_fd_is_intact(&current.socket) ||
	    receive_with_fd(current.socket.fd, &message, sizeof(message), &fd) <= 0) {
		current.clients_seen = sent;
		return -1;
	}
	current.clients_seen++;
	return message.type == SHIM_MESSAGE_CLIENT ? take_fd(&fd) : -1;
}

SWAP_CODE bool link_has_client(void)
{
	return client_waits;
}

int link_take_client(void)
{
	int fd;

	if (!try_claim(&busy))
		return -1;
	note_client();
	fd = atomic_exchange(&client_waits, false) ? receive_client() : -1;
	unclaim(&busy);
	return fd;
}

SWAP_CODE void link_send(uint64_t now_ns)
{
	step(now_ns, false);
}

/* A daemon may have started since the last check. A program that never drew does not connect. */
__attribute__((destructor)) static void send_at_exit(void)
{
	if (instance && sandbox->allows_frame())
		step(monotonic_ns(), true);
}

/* Writing to the ring needs no system call, so frames go on if it is mapped by then. */
static void await_ring(void)
{
	if (!instance || !try_claim(&busy))
		return;
	if (!current.ring)
		maintain(monotonic_ns());
	if (!current.ring && current.socket.fd &&
	    poll(&(struct pollfd){ current.socket.fd, POLLIN, 0 }, 1, WELCOME_WAIT_MS) > 0)
		maintain(monotonic_ns());
	unclaim(&busy);
}

BEFORE_FILTER(await_ring)

void link_forget(void)
{
	/* If another thread was in the middle of a step, what it held is not safe to release. */
	if (try_claim(&busy))
		disconnect(0);
	current = (struct link){ 0 };
	instance = 0;
	client_waits = false;
	unclaim(&busy);
}
