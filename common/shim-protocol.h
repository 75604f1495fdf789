/*
 * What the shim and the daemon say to each other; docs/shim.md tells the sequence.
 *
 * A running program's shim outlives an upgrade of the daemon, so fields are only ever appended.
 * Every field is naturally aligned with no padding, which makes i386 and x86-64 agree.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#define SHIM_MAGIC 0x44415047U /* "GPAD" */
#define SHIM_VERSION 1U

#define SHIM_FRAME_SIZE_MIN 64U /* the size in version 1 */
#define SHIM_FRAME_SIZE_MAX 512U
#define SHIM_BATCH_FRAMES 64U
#define SHIM_WINDOWS_MAX 32U

/* The first message on the SOCK_SEQPACKET socket. */
struct shim_hello {
	uint32_t magic;
	uint32_t version;
	uint32_t frame_size;
	uint32_t reserved;
	uint64_t instance;    /* tells apart the programs that one process runs through exec */
	uint64_t boottime_ns; /* a process that started after this only inherited the pid */
	char name[16];        /* used only if the process is gone before the daemon looks */
};

enum shim_status {
	SHIM_ACCEPTED,
	SHIM_REFUSED_PROTOCOL,
	SHIM_REFUSED_BUSY,
	SHIM_REFUSED_IDENTITY,
};

/* The daemon's one answer. With SHIM_ACCEPTED it carries the ring's file descriptor. */
struct shim_welcome {
	uint32_t magic;
	uint32_t version;
	uint32_t status;
	uint32_t slots; /* a power of two */
};

enum shim_message_type {
	SHIM_MESSAGE_FRAMES = 1,
};

/* Until it has the ring, the shim sends frames behind this header, so that it never waits. */
struct shim_message {
	uint32_t type;
	uint32_t count;
};

enum swap_call {
	SWAP_GLX,
	SWAP_EGL,
	SWAP_EGL_DAMAGE_KHR,
	SWAP_EGL_DAMAGE_EXT,
	SWAP_CALLS
};

#define THREAD_WAIT_UNKNOWN UINT32_MAX

/* What the render thread did in a span that ends at the swap and covers the frame's start. */
struct thread_usage {
	uint32_t span_us; /* 0: not measured for this frame */
	uint32_t cpu_us;
	uint32_t cpu_wait_us; /* runnable but not running, or THREAD_WAIT_UNKNOWN */
	uint32_t disk_reads;  /* blocks read and major faults */
};

struct shim_frame {
	uint64_t number;
	uint64_t start_ns;
	uint64_t swap_ns;
	uint64_t end_ns;
	uint32_t window;
	uint32_t tid;
	uint32_t call; /* enum swap_call */
	uint32_t reserved;
	struct thread_usage usage;
};

/* The ring's control page. The slots follow it; frame n goes to slot n % slots. */
struct shim_control {
	_Atomic uint32_t written; /* by the shim, once a slot is whole */
	char own_cache_line[60];
	_Atomic uint32_t read; /* by the daemon: while it moves, the daemon is alive */
};

#define SHIM_CONTROL_SIZE 4096U

static inline uint64_t shim_ring_size(uint32_t slots, uint32_t frame_size)
{
	return SHIM_CONTROL_SIZE + (uint64_t)slots * frame_size;
}

_Static_assert(sizeof(struct shim_hello) == 48, "the hello's layout is fixed");
_Static_assert(sizeof(struct shim_welcome) == 16, "the welcome's layout is fixed");
_Static_assert(sizeof(struct shim_frame) == 64, "the frame's layout is fixed");
_Static_assert(sizeof(struct shim_control) == 68, "the control page's layout is fixed");
