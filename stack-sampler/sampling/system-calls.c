/* A table of system calls, with their numbers on both architectures. */
#include "stack-sampler/sampling/system-calls.h"

#include <linux/net.h>
#include <string.h>

#define NONE NO_CALL_NUMBER
#define I386_SOCKETCALL 102
#define CALL(call, x86_64, i386, ...) \
	{ \
		.name = #call, { x86_64, i386 }, __VA_ARGS__ \
	}
#define PLAIN(call, x86_64, i386, kind) CALL(call, x86_64, i386, kind, TRANSFER_NONE)

/* i386 has second numbers for calls with 64-bit times and offsets. */
/* clang-format off */
static const struct call_type types[] = {
	PLAIN(futex, 202, 240, WAITS_ON_FUTEX), PLAIN(futex, NONE, 422, WAITS_ON_FUTEX),
	PLAIN(futex_waitv, 449, 449, WAITS_ON_FUTEX),
	PLAIN(nanosleep, 35, 162, WAITS_FOR_TIME),
	PLAIN(clock_nanosleep, 230, 267, WAITS_FOR_TIME),
	PLAIN(clock_nanosleep, NONE, 407, WAITS_FOR_TIME),

	CALL(read, 0, 3, WAITS_ON_FD, TRANSFER_READ),
	CALL(pread, 17, 180, WAITS_ON_FD, TRANSFER_READ),
	CALL(readv, 19, 145, WAITS_ON_FD, TRANSFER_READV),
	CALL(preadv, 295, 333, WAITS_ON_FD, TRANSFER_READV),
	CALL(write, 1, 4, WAITS_ON_FD, TRANSFER_WRITE),
	CALL(writev, 20, 146, WAITS_ON_FD, TRANSFER_WRITEV),
	CALL(sendto, 44, 369, WAITS_ON_FD, TRANSFER_SEND),
	CALL(sendmsg, 46, 370, WAITS_ON_FD, TRANSFER_SENDMSG),
	CALL(recvfrom, 45, 371, WAITS_ON_FD, TRANSFER_RECV),
	CALL(recvmsg, 47, 372, WAITS_ON_FD, TRANSFER_RECVMSG),
	CALL(getrandom, 318, 355, WAITS_OTHERWISE, TRANSFER_RANDOM),
	CALL(sendfile, 40, 187, WAITS_ON_FD, TRANSFER_SENDFILE),
	CALL(sendfile, NONE, 239, WAITS_ON_FD, TRANSFER_SENDFILE),
	CALL(copy_file_range, 326, 377, WAITS_ON_FD, TRANSFER_COPY),
	PLAIN(pwrite, 18, 181, WAITS_ON_FD), PLAIN(pwritev, 296, 334, WAITS_ON_FD),
	PLAIN(preadv2, 327, 378, WAITS_ON_FD), PLAIN(pwritev2, 328, 379, WAITS_ON_FD),
	PLAIN(splice, 275, 313, WAITS_ON_FD), PLAIN(close, 3, 6, WAITS_ON_FD),
	PLAIN(connect, 42, 362, WAITS_ON_FD), PLAIN(accept, 43, 364, WAITS_ON_FD),
	PLAIN(accept, 288, NONE, WAITS_ON_FD), PLAIN(recvmmsg, 299, 337, WAITS_ON_FD),
	PLAIN(sendmmsg, 307, 345, WAITS_ON_FD), PLAIN(flock, 73, 143, WAITS_ON_FD),
	PLAIN(fcntl, 72, 221, WAITS_ON_FD), PLAIN(getdents, 217, 220, WAITS_ON_FD),
	PLAIN(fstat, 5, 197, WAITS_ON_FD), PLAIN(ftruncate, 77, 194, WAITS_ON_FD),
	PLAIN(fallocate, 285, 324, WAITS_ON_FD), PLAIN(readahead, 187, 225, WAITS_ON_FD),
	PLAIN(fadvise, 221, 272, WAITS_ON_FD), PLAIN(ioctl, 16, 54, WAITS_ON_DEVICE),

	PLAIN(fsync, 74, 118, WAITS_FOR_SYNC), PLAIN(fdatasync, 75, 148, WAITS_FOR_SYNC),
	PLAIN(syncfs, 306, 344, WAITS_FOR_SYNC), PLAIN(sync_file_range, 277, 314, WAITS_FOR_SYNC),
	PLAIN(msync, 26, 144, WAITS_FOR_MEMORY), PLAIN(sync, 162, 36, WAITS_FOR_DISKS),

	PLAIN(open, 2, 5, WAITS_ON_PATH), PLAIN(stat, 4, 195, WAITS_ON_PATH),
	PLAIN(lstat, 6, 196, WAITS_ON_PATH), PLAIN(access, 21, 33, WAITS_ON_PATH),
	PLAIN(rename, 82, 38, WAITS_ON_PATH), PLAIN(mkdir, 83, 39, WAITS_ON_PATH),
	PLAIN(unlink, 87, 10, WAITS_ON_PATH), PLAIN(openat, 257, 295, WAITS_ON_PATH_AT),
	PLAIN(openat2, 437, 437, WAITS_ON_PATH_AT), PLAIN(fstatat, 262, 300, WAITS_ON_PATH_AT),
	PLAIN(statx, 332, 383, WAITS_ON_PATH_AT), PLAIN(unlinkat, 263, 301, WAITS_ON_PATH_AT),
	PLAIN(renameat, 264, 302, WAITS_ON_PATH_AT), PLAIN(renameat2, 316, 353, WAITS_ON_PATH_AT),

	PLAIN(poll, 7, 168, WAITS_IN_POLL), PLAIN(ppoll, 271, 309, WAITS_IN_POLL),
	PLAIN(ppoll, NONE, 414, WAITS_IN_POLL), PLAIN(select, 23, 142, WAITS_IN_SELECT),
	PLAIN(pselect, 270, 308, WAITS_IN_SELECT), PLAIN(pselect, NONE, 413, WAITS_IN_SELECT),
	PLAIN(epoll_wait, 232, 256, WAITS_IN_EPOLL), PLAIN(epoll_pwait, 281, 319, WAITS_IN_EPOLL),
	PLAIN(epoll_pwait2, 441, 441, WAITS_IN_EPOLL),

	PLAIN(restart_syscall, 219, 0, WAITS_OTHERWISE), PLAIN(mmap, 9, 192, WAITS_OTHERWISE),
	PLAIN(munmap, 11, 91, WAITS_OTHERWISE), PLAIN(mprotect, 10, 125, WAITS_OTHERWISE),
	PLAIN(madvise, 28, 219, WAITS_OTHERWISE), PLAIN(sched_yield, 24, 158, WAITS_OTHERWISE),
	PLAIN(clone, 56, 120, WAITS_OTHERWISE), PLAIN(clone3, 435, 435, WAITS_OTHERWISE),
	PLAIN(vfork, 58, 190, WAITS_OTHERWISE), PLAIN(wait4, 61, 114, WAITS_OTHERWISE),
	PLAIN(waitid, 247, 284, WAITS_OTHERWISE), PLAIN(pause, 34, 29, WAITS_OTHERWISE),
	PLAIN(sigsuspend, 130, 179, WAITS_OTHERWISE), PLAIN(sigtimedwait, 128, 177, WAITS_OTHERWISE),
	PLAIN(sigtimedwait, NONE, 421, WAITS_OTHERWISE), PLAIN(semop, 65, NONE, WAITS_OTHERWISE),
	PLAIN(semtimedop, 220, 420, WAITS_OTHERWISE), PLAIN(clock_gettime, 228, 403, WAITS_OTHERWISE),
	PLAIN(io_uring_enter, 426, 426, WAITS_OTHERWISE), PLAIN(io_getevents, 208, 247, WAITS_OTHERWISE),
};
/* clang-format on */

static const struct call_type page_fault = { "page fault", .wait = WAITS_IN_FAULT };
static const struct call_type unknown_call = { .name = "" };

static const struct call_type *type_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (strcmp(types[i].name, name) == 0)
			return &types[i];
	return &unknown_call;
}

static void decode_socketcall(const struct sampled_process *process, struct kernel_entry *entry)
{
	static const struct {
		const char *name;
		size_t argument_count;
	} calls[] = {
		[SYS_CONNECT] = { "connect", 3 }, [SYS_ACCEPT] = { "accept", 3 },
		[SYS_SEND] = { "sendto", 4 },     [SYS_RECV] = { "recvfrom", 4 },
		[SYS_SENDTO] = { "sendto", 6 },   [SYS_RECVFROM] = { "recvfrom", 6 },
		[SYS_SENDMSG] = { "sendmsg", 3 }, [SYS_RECVMSG] = { "recvmsg", 3 },
	};
	uint64_t which = entry->arguments[0];

	if (which < ARRAY_SIZE(calls) && calls[which].name &&
	    process_peek_words(process, entry->arguments[1], entry->arguments,
			       calls[which].argument_count))
		entry->type = type_named(calls[which].name);
}

struct kernel_entry kernel_entry_decode(const struct sampled_process *process, long number,
					const uint64_t arguments[static CALL_ARGUMENTS])
{
	struct kernel_entry entry = { number < 0 ? &page_fault : &unknown_call, .number = number };

	for (size_t i = 0; i < CALL_ARGUMENTS; i++)
		entry.arguments[i] = process->is_32_bit ? (uint32_t)arguments[i] : arguments[i];
	for (size_t i = 0; number >= 0 && i < ARRAY_SIZE(types); i++)
		if (types[i].numbers[process->is_32_bit] == number)
			entry.type = &types[i];
	if (process->is_32_bit && number == I386_SOCKETCALL)
		decode_socketcall(process, &entry);
	return entry;
}

bool kernel_entry_is(const struct kernel_entry *entry, const char *name)
{
	return strcmp(entry->type->name, name) == 0;
}

long system_call_number(const struct sampled_process *process, const char *name)
{
	return type_named(name)->numbers[process->is_32_bit];
}
