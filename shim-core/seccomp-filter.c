/* Evaluates a classic BPF filter for each system call that the shim makes. */
#include "shim-core/seccomp-filter.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "common/util/clock.h"
#include "common/util/macros.h"
#include "shim-core/sandbox.h"

#if defined(__x86_64__)
#define OWN_ARCH AUDIT_ARCH_X86_64
#elif defined(__i386__)
#define OWN_ARCH AUDIT_ARCH_I386
#else
#define OWN_ARCH AUDIT_ARCH_AARCH64
#endif

/* clang-format off */
static const uint16_t clock_calls[] = {
	SYS_clock_gettime,
#ifdef __i386__
	SYS_clock_gettime64,
#endif
};

/* Every system call that the shim, the tools library and the layer make, also through libc. */
static const uint16_t own_calls[] = {
	SYS_brk, SYS_clock_gettime, SYS_clock_nanosleep, SYS_close, SYS_connect, SYS_futex,
	SYS_getcwd, SYS_getdents64, SYS_getpid, SYS_getrandom, SYS_getrusage, SYS_gettid,
	SYS_madvise, SYS_mprotect, SYS_mremap, SYS_munmap, SYS_openat, SYS_prctl, SYS_pread64,
	SYS_prlimit64, SYS_process_vm_readv, SYS_read, SYS_recvfrom, SYS_recvmsg,
	SYS_sched_getaffinity, SYS_sendmsg, SYS_setsockopt, SYS_socket, SYS_sysinfo, SYS_write,
#ifdef __i386__
	SYS__llseek, SYS_clock_gettime64, SYS_fcntl64, SYS_geteuid32, SYS_mmap2, SYS_socketcall,
	SYS_statx, SYS_ugetrlimit,
#else
	SYS_fcntl, SYS_fstat, SYS_geteuid, SYS_lseek, SYS_mmap, SYS_newfstatat,
#endif
#ifdef __aarch64__
	SYS_ppoll, SYS_readlinkat,
#else
	SYS_poll, SYS_readlink,
#endif
};
/* clang-format on */

/* What the filter's accumulator can hold: a word of struct seccomp_data, or anything else. */
enum word {
	WORD_NUMBER,
	WORD_ARCH,
	WORD_ARGUMENT_LOW,
	WORD_ARGUMENT_HIGH,
	WORD_OTHER,
	WORDS
};

struct system_call {
	uint32_t words[WORDS];
	enum word first_unknown;
};

/* From the best to the worst. */
enum outcome {
	CALL_RUNS,
	CALL_FAILS,
	CALL_KILLS,
};

/* All three architectures are little-endian. */
static enum word word_at(uint32_t offset)
{
	switch (offset) {
	case offsetof(struct seccomp_data, nr):
		return WORD_NUMBER;
	case offsetof(struct seccomp_data, arch):
		return WORD_ARCH;
	case offsetof(struct seccomp_data, args):
		return WORD_ARGUMENT_LOW;
	case offsetof(struct seccomp_data, args) + sizeof(uint32_t):
		return WORD_ARGUMENT_HIGH;
	default:
		return WORD_OTHER;
	}
}

/* A trap, a tracer or a supervisor may well end the program, and a faked success misleads. */
static enum outcome outcome_of(uint32_t action)
{
	uint32_t kind = action & SECCOMP_RET_ACTION_FULL;

	if (kind == SECCOMP_RET_ALLOW || kind == SECCOMP_RET_LOG)
		return CALL_RUNS;
	return kind == SECCOMP_RET_ERRNO && action & SECCOMP_RET_DATA ? CALL_FAILS : CALL_KILLS;
}

static bool can_jump(const struct sock_filter *jump, const struct system_call *call, enum word word,
		     bool if_true)
{
	uint32_t value = call->words[word];

	if (word >= call->first_unknown || BPF_SRC(jump->code) != BPF_K)
		return true;
	switch (BPF_OP(jump->code)) {
	case BPF_JEQ:
		return (value == jump->k) == if_true;
	case BPF_JGT:
		return (value > jump->k) == if_true;
	case BPF_JGE:
		return (value >= jump->k) == if_true;
	default:
		return ((value & jump->k) != 0) == if_true;
	}
}

/* Jumps only go forward, so one sweep follows every path. */
static enum outcome worst_outcome(const struct sock_fprog *filter, const struct system_call *call)
{
	/* For each instruction, a bit for each word that the accumulator can hold there. */
	uint8_t reached[BPF_MAXINSNS + 1] = { BIT(WORD_OTHER) };
	size_t count = MIN(filter->len, BPF_MAXINSNS);
	enum outcome worst = CALL_RUNS;

	for (size_t at = 0; at < count; at++) {
		const struct sock_filter *step = &filter->filter[at];
		uint8_t held = reached[at];

		if (!held)
			continue;
		if (BPF_CLASS(step->code) == BPF_RET) {
			enum outcome outcome =
				BPF_RVAL(step->code) == BPF_K ? outcome_of(step->k) : CALL_KILLS;

			worst = MAX(worst, outcome);
		} else if (step->code == (BPF_LD | BPF_W | BPF_ABS)) {
			reached[at + 1] |= BIT(word_at(step->k));
		} else if (step->code == (BPF_JMP | BPF_JA)) {
			reached[MIN(at + 1 + step->k, count)] |= held;
		} else if (BPF_CLASS(step->code) != BPF_JMP) {
			reached[at + 1] |= BIT(WORD_OTHER);
		} else {
			for (enum word word = 0; word < WORDS; word++) {
				if (can_jump(step, call, word, true))
					reached[MIN(at + 1 + step->jt, count)] |= held & BIT(word);
				if (can_jump(step, call, word, false))
					reached[MIN(at + 1 + step->jf, count)] |= held & BIT(word);
			}
		}
	}
	return worst;
}

unsigned int seccomp_filter_limits(const struct sock_fprog *filter)
{
	unsigned int limits = SANDBOX_NO_CALLS;

	for (size_t i = 0; i < ARRAY_SIZE(clock_calls); i++) {
		struct system_call call = { { clock_calls[i], OWN_ARCH, CLOCK_MONOTONIC, 0 },
					    WORD_OTHER };

		if (worst_outcome(filter, &call) != CALL_RUNS)
			limits |= SANDBOX_NO_CLOCK;
	}
	for (size_t i = 0; i < ARRAY_SIZE(own_calls); i++) {
		uint32_t number = own_calls[i];
		struct system_call call = { { number, OWN_ARCH }, WORD_ARGUMENT_LOW };

		/* Launchers often forbid only some families of sockets. */
		if (number == SYS_socket)
			call = (struct system_call){ { SYS_socket, OWN_ARCH, AF_UNIX, 0 },
						     WORD_OTHER };
		if (worst_outcome(filter, &call) != CALL_KILLS)
			continue;
		limits |= SANDBOX_KILLS;
		if (number == SYS_openat || number == SYS_read || number == SYS_close)
			limits |= SANDBOX_KILLS_READERS;
	}
	return limits;
}
