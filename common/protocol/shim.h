/*
 * The messages and records that a shim sends to the daemon; docs/protocol.md gives the sequence.
 * Raise SHIM_VERSION with any change. No structure has padding, so i386 and x86-64 agree.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

#include "common/protocol/frame-counts.h"

#define SHIM_MAGIC 0x44415047U /* "GPAD" */
#define SHIM_VERSION 7U

/* A whole batch then just fits a 16 KiB socket buffer, and the backlog the default SO_SNDBUF. */
#define SHIM_BATCH_RECORDS 95U
#define SHIM_RING_SLOTS 4096U
#define SHIM_RENDERERS_MAX 8U
#define SHIM_WINDOWS_MAX 256U
/*
 * At that limit, the shim and the daemon evict a window that has been idle for this long, or else
 * the newest. If the oldest always went, windows that draw in turn would all evict each other.
 */
#define WINDOW_IDLE_NS UINT64_C(10000000000)

enum shim_flag {
	SHIM_TAKES_CLIENTS = 1 << 0,
};

/* The first message on the socket. In every version it starts with the magic and the version. */
struct shim_hello {
	uint32_t magic, version;
	uint32_t flags, reserved;
	uint64_t instance;    /* tells apart the programs that one process runs through exec */
	uint64_t boottime_ns; /* a process that started after this only inherited the pid */
	char name[16];        /* used only if the process is gone before the daemon looks */
	uint64_t run;         /* the 'gpactl run' that it belongs to, or 0 */
};

enum shim_status {
	SHIM_ACCEPTED,
	SHIM_REFUSED_PROTOCOL,
	SHIM_REFUSED_BUSY,
	SHIM_REFUSED_IDENTITY,
};

/* The daemon's one answer. With SHIM_ACCEPTED it carries the ring's file descriptor. */
struct shim_welcome {
	uint32_t magic, version, status;
};

enum shim_message_type {
	SHIM_MESSAGE_RECORDS = 1, /* `count` records follow; used until the shim has the ring */
	SHIM_MESSAGE_RENDERER,    /* `count` is its number, from 1; a shim_renderer follows */
	SHIM_MESSAGE_CLIENT,      /* from the daemon, with one end of a socket pair */
};

struct shim_message {
	uint32_t type, count;
};

/* The device and driver that draw the frames. An unknown number is 0. */
struct shim_renderer {
	uint32_t node_major, node_minor; /* of a DRM node */
	uint32_t pci_vendor, pci_device;
	uint32_t is_software;
	uint32_t reserved;
	char vendor[64], renderer[128], version[128];
};

enum swap_call {
	SWAP_GLX,
	SWAP_EGL,
	SWAP_EGL_DAMAGE_KHR,
	SWAP_EGL_DAMAGE_EXT,
	SWAP_GLX_MSC,
	SWAP_VULKAN,
	/* The program has ended the frame itself, by gpa_frame_end() or the GL terminator. */
	SWAP_NONE, /* with no graphics API */
	SWAP_NONE_GL,
	SWAP_NONE_VULKAN,
	SWAP_CALLS
};

#define IS_SWAP(call) ((call) < SWAP_NONE)

#define THREAD_WAIT_UNKNOWN UINT32_MAX

/* What the render thread did in a span that ends at the swap and covers the frame's start. */
struct thread_usage {
	uint32_t span_us; /* 0: not measured for this frame */
	uint32_t cpu_us;
	uint32_t cpu_wait_us; /* runnable but not running, or THREAD_WAIT_UNKNOWN */
	uint32_t disk_reads;  /* blocks read and major faults */
};

enum record_kind {
	RECORD_FRAME,
	RECORD_GPU,
	RECORD_CALLS,
	RECORD_REGION,
	RECORD_QUEUED,
};

struct record_header {
	uint16_t kind; /* enum record_kind */
	uint16_t size; /* of the whole record */
};

#define RECORD_HEADER(kind, type) ((struct record_header){ kind, sizeof(type) })

enum frame_flag {
	FRAME_ALL_CALLS_TIMED = 1 << 0,
	FRAME_HAS_REDUNDANT = 1 << 1,
};

/* RECORD_FRAME. A front end leaves at 0 what it does not count. */
struct shim_frame {
	struct record_header header;
	uint32_t tid, window;
	uint16_t flags;   /* enum frame_flag */
	uint8_t call;     /* enum swap_call */
	uint8_t renderer; /* its number, or 0 */
	uint64_t number, start_ns, swap_ns, end_ns;
	struct thread_usage usage;
	struct frame_counts counts;
	struct frame_extras extras;
	struct pipeline_builds builds;
};

/* RECORD_GPU: the query results for a frame, which come some frames after it. */
struct shim_gpu_result {
	struct record_header header;
	uint32_t window;
	uint64_t frame;
	struct gpu_counts counts;
};

enum call_class {
	CLASS_COMPILE,
	CLASS_UPLOAD,
	CLASS_SYNC,
	CLASS_OTHER,
	CLASS_FIRST_DRAW, /* with a new program, which the driver then finishes compiling */
	CALL_CLASSES
};

#define CALL_NAME_SIZE 64
#define CALL_CPU_UNKNOWN UINT32_MAX

/* A span of time, and the API function that it is attributed to. It precedes its frame. */
struct named_span {
	uint64_t frame, start_ns, end_ns;
	uint32_t tid, window;
	char function[CALL_NAME_SIZE];
};

/* RECORD_CALLS: one long call, or the sum of a frame's other timed calls of one class. */
struct shim_calls {
	struct record_header header;
	uint32_t call_class;
	struct named_span span; /* a sum names the function that dominated it */
	uint32_t count, busy_us, longest_us;
	uint32_t cpu_us;    /* the part of busy_us on a CPU, or CALL_CPU_UNKNOWN */
	uint32_t queued_us; /* the part spent on work that earlier calls had queued */
	uint32_t reserved;
};

#define QUEUED_CANDIDATES_MAX 4U

/* RECORD_QUEUED: with a threaded driver, a call whose work a late frame may have waited for. */
struct shim_queued_work {
	struct record_header header;
	uint32_t call_class;
	struct named_span span;  /* spans the thread's frame; no function if none is a candidate */
	uint32_t rank;           /* from 0, for the likeliest */
	uint32_t flags;          /* enum frame_flag */
	uint32_t driver_cpu_us;  /* what the driver's threads used beyond their usual */
	uint32_t cpu_wait_us;    /* of those threads and the render thread, or CALL_CPU_UNKNOWN */
	uint32_t swap_queued_us; /* the part of the swap spent on queued work */
	uint32_t swap_cpu_us;    /* of the render thread, which can run the queue itself */
};

#define REGION_NAME_SIZE 64
#define REGION_DEPTH_MAX 16U

enum region_kind {
	REGION_ENDED,
	REGION_OPEN, /* it is still open at the end of the frame that follows */
	REGION_MARKER,
	REGION_KINDS
};

/* RECORD_REGION */
struct shim_region {
	struct record_header header;
	uint32_t tid;
	uint16_t kind;    /* enum region_kind */
	uint16_t depth;   /* how many others enclose it */
	uint32_t dropped; /* regions since the last record that were beyond a limit */
	uint64_t number, start_ns, end_ns;
	char name[REGION_NAME_SIZE];
};

/* Room for any record, in the ring or in a batch. */
union shim_record {
	struct record_header header;
	struct shim_frame frame;
	struct shim_gpu_result gpu;
	struct shim_calls calls;
	struct shim_queued_work queued;
	struct shim_region region;
};

/* A region that has not ended, as it lies in the program's memory. */
struct open_region {
	uint64_t start_ns;
	uint32_t origin, reserved; /* the shim's enum origin */
	char name[REGION_NAME_SIZE];
};

#define REGION_THREADS_MAX 256U

/* Tells the stack sampler where a thread keeps its open regions. */
struct region_thread {
	_Atomic uint32_t tid; /* 0: free */
	uint32_t reserved;
	uint64_t count_address, regions_address; /* of a uint32_t, and of its open_regions */
};

#define DISK_WAITS_MAX 16U

/* At that time the thread was in a late frame, in which it was mostly blocked on a disk. */
struct disk_wait {
	uint64_t time_ns;
	uint32_t tid, reserved;
};

/* The memory that the shim, the daemon and the stack sampler map. Record n goes to slot n %
 * SHIM_RING_SLOTS. */
struct shared_ring {
	_Atomic uint32_t written; /* by the shim, once a slot is complete */
	uint32_t reserved;
	uint64_t region_threads;  /* by the shim: the address of its table of region_thread, or 0 */
	uint64_t finish_transfer; /* likewise, of its code for a struct transfer_rest */
	_Alignas(64) _Atomic uint32_t read; /* by the daemon: while it moves, the daemon is alive */
	_Atomic uint32_t clients; /* by the daemon: how many it has sent to the shim's socket */
	_Alignas(64) struct disk_wait disk_waits[DISK_WAITS_MAX]; /* by the stack sampler */
	_Alignas(4096) union shim_record slots[SHIM_RING_SLOTS];
};

_Static_assert(sizeof(struct shim_hello) == 56 && sizeof(struct shim_renderer) == 344 &&
		       sizeof(struct shim_frame) == 168 && sizeof(struct shim_gpu_result) == 64 &&
		       sizeof(struct shim_calls) == 128 && sizeof(struct shim_queued_work) == 128 &&
		       sizeof(struct shim_region) == 104 && sizeof(union shim_record) == 168,
	       "the layouts are the same on every architecture");
