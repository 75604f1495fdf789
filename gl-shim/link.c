#include "gl-shim/link.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/clock.h"
#include "common/socket-path.h"
#include "gl-shim/backlog.h"
#include "gl-shim/shim.h"

#define CHECK_GAP_NS (250 * NS_PER_MS)
#define REFUSED_GAP_NS (10 * NS_PER_S)
#define RING_SLOTS_MAX (1U << 16)

/* Whoever sets this owns everything below. A thread that finds it set leaves its frame behind. */
static atomic_flag busy = ATOMIC_FLAG_INIT;

static struct link {
	bool connected;
	int fd;
	ino_t inode; /* of the socket: the program may have closed it and reused the number */
	struct shim_control *ring;
	uint32_t slots, written, seen_read;
	uint64_t cursor;  /* in the backlog */
	uint64_t next_ns; /* no system calls until then */
} current;

static uint64_t instance;

static bool socket_is_ours(void)
{
	struct stat st;

	return fstat(current.fd, &st) == 0 && S_ISSOCK(st.st_mode) && st.st_ino == current.inode;
}

static void disconnect(uint64_t next_ns)
{
	if (current.connected && socket_is_ours())
		close(current.fd);
	if (current.ring)
		munmap(current.ring, shim_ring_size(current.slots, sizeof(struct shim_frame)));
	current = (struct link){ .next_ns = next_ns };
}

/* A program that closed its standard output must not end up printing to the daemon. */
static int connect_above_stdio(void)
{
	char path[SOCKET_PATH_SIZE];
	_cleanup_close_ int fd = daemon_connect(SHIM_SOCKET_SUFFIX, SOCK_SEQPACKET, path);

	return fd < 0 || fd > STDERR_FILENO ? take_fd(&fd)
					    : fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
}

static void say_hello(void)
{
	_cleanup_close_ int fd = connect_above_stdio();
	int buffer_bytes = 2 * sizeof(struct shim_frame) * BACKLOG_FRAMES;
	struct shim_hello hello = {
		.magic = SHIM_MAGIC,
		.version = SHIM_VERSION,
		.frame_size = sizeof(struct shim_frame),
		.instance = instance,
		.boottime_ns = clock_ns(CLOCK_BOOTTIME),
	};
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return;
	/* Room for the whole backlog, so that a program about to exit can hand it all over. */
	setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &buffer_bytes, sizeof(buffer_bytes));
	snprintf(hello.name, sizeof(hello.name), "%s", program_invocation_short_name);
	/* A daemon that refuses at once can make this fail. Its answer is still there to read. */
	send(fd, &hello, sizeof(hello), MSG_DONTWAIT | MSG_NOSIGNAL);
	current = (struct link){ .connected = true, .fd = take_fd(&fd), .inode = st.st_ino };
}

/* A file that could shrink would let the daemon kill the program with SIGBUS. */
static bool map_ring(int fd, uint32_t slots)
{
	uint64_t size = shim_ring_size(slots, sizeof(struct shim_frame));
	int seals = fcntl(fd, F_GET_SEALS);
	struct stat st;
	void *ring;

	if (slots == 0 || slots > RING_SLOTS_MAX || (slots & (slots - 1)) || seals < 0 ||
	    !(seals & F_SEAL_SHRINK) || fstat(fd, &st) < 0 || (uint64_t)st.st_size < size)
		return false;
	ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (ring == MAP_FAILED)
		return false;
	current.ring = ring;
	current.slots = slots;
	return true;
}

static void receive_welcome(uint64_t now_ns)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
	struct shim_welcome welcome = { 0 };
	struct iovec data = { &welcome, sizeof(welcome) };
	struct msghdr message = {
		.msg_iov = &data,
		.msg_iovlen = 1,
		.msg_control = control,
		.msg_controllen = CMSG_LEN(sizeof(int)),
	};
	_cleanup_close_ int fd = -1;
	const struct cmsghdr *header;
	ssize_t length = recvmsg(current.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

	/* A daemon that hangs up on unread frames is reported before the answer that it left. */
	if (length < 0 && errno == ECONNRESET)
		length = recvmsg(current.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
	if (length < 0 && errno == EAGAIN)
		return;
	if (length <= 0) {
		disconnect(now_ns + CHECK_GAP_NS);
		return;
	}
	header = CMSG_FIRSTHDR(&message);
	if (header && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(fd)))
		memcpy(&fd, CMSG_DATA(header), sizeof(fd));
	if (welcome.magic != SHIM_MAGIC || welcome.status != SHIM_ACCEPTED ||
	    !map_ring(fd, welcome.slots))
		disconnect(now_ns + REFUSED_GAP_NS);
}

static void send_by_socket(uint64_t now_ns)
{
	static struct {
		struct shim_message header;
		struct shim_frame frames[SHIM_BATCH_FRAMES];
	} batch;

	for (;;) {
		uint64_t cursor = current.cursor;
		uint32_t count = 0;

		while (count < SHIM_BATCH_FRAMES && backlog_next(&cursor, &batch.frames[count]))
			count++;
		if (count == 0)
			return;
		batch.header = (struct shim_message){ SHIM_MESSAGE_FRAMES, count };
		if (send(current.fd, &batch, sizeof(batch.header) + count * sizeof(*batch.frames),
			 MSG_DONTWAIT | MSG_NOSIGNAL) < 0) {
			current.next_ns = now_ns + CHECK_GAP_NS;
			return;
		}
		current.cursor = cursor;
	}
}

static void send_by_ring(void)
{
	struct shim_frame *slots = (void *)((char *)current.ring + SHIM_CONTROL_SIZE), frame;

	while (backlog_next(&current.cursor, &frame)) {
		slots[current.written % current.slots] = frame;
		atomic_store_explicit(&current.ring->written, ++current.written,
				      memory_order_release);
		/* The daemon must see the count before the next slot starts to change. */
		atomic_thread_fence(memory_order_release);
	}
}

static bool daemon_has_read_on(void)
{
	uint32_t before = current.seen_read;

	current.seen_read = atomic_load_explicit(&current.ring->read, memory_order_relaxed);
	return current.seen_read != before;
}

static bool daemon_has_hung_up(void)
{
	char byte;
	ssize_t length = recv(current.fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);

	return length == 0 || (length < 0 && errno != EAGAIN);
}

/* All of the link's system calls. */
static void maintain(uint64_t now_ns)
{
	NO_CANCELLATION_IN_SCOPE;

	if (current.connected && (!socket_is_ours() || (current.ring && daemon_has_hung_up())))
		disconnect(now_ns);
	if (!current.connected)
		say_hello();
	if (!current.connected || current.ring) {
		current.next_ns = now_ns + CHECK_GAP_NS;
		return;
	}
	receive_welcome(now_ns);
	if (current.connected && !current.ring)
		send_by_socket(now_ns);
}

static void step(uint64_t now_ns, bool last_chance)
{
	if (atomic_flag_test_and_set_explicit(&busy, memory_order_acquire))
		return;
	if (!instance)
		instance = now_ns;
	if (current.ring && now_ns >= current.next_ns && daemon_has_read_on())
		current.next_ns = now_ns + CHECK_GAP_NS;
	if (now_ns >= current.next_ns || last_chance)
		maintain(now_ns);
	if (current.ring)
		send_by_ring();
	atomic_flag_clear_explicit(&busy, memory_order_release);
}

void link_send(uint64_t now_ns)
{
	step(now_ns, false);
}

/* A daemon may have started since the last look. A program that never drew stays silent. */
__attribute__((destructor)) static void send_at_exit(void)
{
	if (instance)
		step(monotonic_ns(), true);
}

void link_forget(void)
{
	/* If another thread was in the middle of a step, what it held is not safe to release. */
	if (!atomic_flag_test_and_set(&busy))
		disconnect(0);
	current = (struct link){ 0 };
	instance = 0;
	atomic_flag_clear(&busy);
}
