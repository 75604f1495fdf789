/*
 * What the stack sampler and the daemon say to each other, and what the sampler sends to 'gpactl
 * profile --cpu'; docs/protocol.md gives the sequence. No message holds stack memory.
 */
#pragma once

#include <stdint.h>

#include "common/protocol/control.h"
#include "common/protocol/shim.h"
#include "common/util/clock.h"

#define STACK_SAMPLER_NAME "gpad-stacks"
#define STACKS_MAGIC 0x31535047U /* "GPS1"; raise the digit with any change */

/* Holds the sampler's pid, if Yama lets only a process that the program names trace it. */
#define PTRACER_VARIABLE "GPAD_PTRACER"

/*
 * From gpactl to a new sampler, whose standard input is the socket, with a pidfd of gpactl. The
 * sampler passes the request on to the daemon, and answers with its pid.
 */
struct sampler_start {
	uint32_t magic, reserved;
	struct control_request request;
};

/* How long a hitch's stacks are waited for. A report that comes later still counts. */
#define STACKS_TIMEOUT_NS (20 * NS_PER_S)

enum notice_type {
	NOTICE_PROCESS = 1, /* a shim is to be watched; carries a pidfd of its process */
	NOTICE_RING,        /* follows at once, and carries its ring */
	NOTICE_HITCH,       /* to be answered with a stack_report */
	NOTICE_GONE,
	NOTICE_PROFILE, /* carries a socket to a client, which sends a profile_request */
};

/* From the daemon to the sampler. */
struct sampler_notice {
	uint32_t magic, type;
	uint64_t shim; /* a number that the daemon gave it */
	/* The rest is for NOTICE_HITCH. */
	uint64_t hitch;
	uint64_t start_ns, swap_ns, end_ns, median_ns;
	uint32_t tid;   /* in its own PID namespace */
	uint32_t cause; /* enum cause */
};

#define PROFILE_DURATION_MAX_S 600

/* The answer is a stack_report for each stack that was seen, and then the socket's end. */
struct profile_request {
	uint32_t magic, reserved;
	uint64_t duration_ns;
};

/* Why a hitch has no stack: X(identifier, key, message). */
/* clang-format off */
#define NO_STACK_TABLE(X) \
	X(OFF, "off", "stacks were not being sampled") \
	X(HIDDEN, "hidden", "stacks are shown only to the program's owner and root") \
	X(PENDING, "pending", "its symbols are still being read") \
	X(TOO_SHORT, "too_short", "the slow part was over before it could be sampled") \
	X(NOT_ALLOWED, "not_allowed", "ptrace is not allowed here; see kernel.yama.ptrace_scope") \
	X(DEBUGGER, "debugger", "a debugger or a tracer is attached") \
	X(SECCOMP, "seccomp", "the program has a seccomp filter, so it is not safe to interrupt") \
	X(STOPPED, "stopped", "the program was stopped") \
	X(OTHER_THREAD, "other_thread", "a thread that had not been drawing ended the frame") \
	X(DROPPED, "dropped", "its samples were lost or dropped at a limit")

#define NO_STACK_ENUMERATOR(id, ...) NO_STACK_##id,
enum no_stack {
	NO_STACK_TABLE(NO_STACK_ENUMERATOR)
	NO_STACK_REASONS,
	HAS_STACK = NO_STACK_REASONS
};
/* clang-format on */

enum thread_state {
	THREAD_RUNNING,
	THREAD_RUNNABLE,
	THREAD_BLOCKED,
	THREAD_DISK_IO,
	THREAD_STATES
};

enum code_origin {
	CODE_OWN,
	CODE_LIBRARY,
	CODE_SYSTEM, /* the C and C++ libraries, GPU drivers and window systems */
	CODE_ORIGINS
};

#define HITCH_STACKS_MAX 8U
#define HITCH_CPU_USERS_MAX 4U
#define STACK_FRAMES_MAX 128U
#define REPORT_FRAMES_MAX (2 * HITCH_STACKS_MAX * STACK_FRAMES_MAX)
#define REPORT_TEXT_MAX 98304U
#define REPORT_STRING_SIZE 1024U

/* A string, as its offset in a report's text. 0 is the empty one, which stands for unknown. */
typedef uint32_t report_text;

struct reported_frame {
	report_text function, file, directory, module;
	uint32_t line;   /* 0: unknown */
	uint16_t origin; /* enum code_origin */
	uint16_t is_inlined;
	uint64_t offset; /* in the module, as addr2line takes it */
};

struct reported_thread {
	uint32_t tid; /* 0: none */
	report_text name, place;
	uint32_t first_frame, frame_count; /* innermost first */
};

struct reported_stack {
	uint32_t time_us;
	uint32_t state; /* enum thread_state */
	report_text system_call, path, descriptor;
	struct reported_thread thread, awaited;
	uint32_t awaited_held_lock;
	report_text awaited_regions[REGION_DEPTH_MAX];
};

/* The frames follow it, and then the text: strings that each end in a NUL. */
struct stack_report {
	uint32_t magic;
	uint32_t no_stack; /* enum no_stack. With HAS_STACK, the first stack is the hitch's. */
	uint64_t hitch;    /* as in its notice */
	uint32_t sampled_us;
	uint32_t stack_count, frame_count, text_size;
	struct reported_stack stacks[HITCH_STACKS_MAX];
	struct reported_cpu_user {
		uint32_t pid; /* 0: none */
		report_text name;
		uint32_t time_us;
	} cpu_users[HITCH_CPU_USERS_MAX];
	struct reported_frame frames[];
};

#define STACK_REPORT_SIZE_MAX \
	(sizeof(struct stack_report) + (size_t)REPORT_FRAMES_MAX * sizeof(struct reported_frame) + \
	 REPORT_TEXT_MAX)
