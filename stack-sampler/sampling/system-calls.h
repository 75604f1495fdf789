/* The system calls in which a thread can spend a long time, for x86-64 and i386. */
#pragma once

#include "stack-sampler/sampling/process.h"

/* What a call's arguments say about its wait. */
enum wait_kind {
	WAITS_OTHERWISE,
	WAITS_ON_FUTEX,
	WAITS_FOR_TIME,
	WAITS_ON_FD,      /* its first argument */
	WAITS_ON_DEVICE,  /* likewise, but a driver and not a disk holds it up */
	WAITS_FOR_SYNC,   /* likewise, and always for a disk */
	WAITS_FOR_MEMORY, /* msync: its first argument is an address */
	WAITS_FOR_DISKS,
	WAITS_ON_PATH,    /* its first argument */
	WAITS_ON_PATH_AT, /* its second, relative to the first */
	WAITS_IN_POLL,
	WAITS_IN_SELECT,
	WAITS_IN_EPOLL,
	WAITS_IN_FAULT,
};

/* How a call that an interruption has cut short takes its data. */
enum transfer_form {
	TRANSFER_NONE,
	TRANSFER_READ,
	TRANSFER_READV,
	TRANSFER_WRITE,
	TRANSFER_WRITEV,
	TRANSFER_SEND,
	TRANSFER_SENDMSG,
	TRANSFER_RECV,
	TRANSFER_RECVMSG,
	TRANSFER_RANDOM,
	TRANSFER_SENDFILE,
	TRANSFER_COPY,
};

#define NO_CALL_NUMBER (-2)

struct call_type {
	const char *name;
	short numbers[2]; /* for 64 and 32 bits */
	enum wait_kind wait;
	enum transfer_form transfer;
};

/* A thread's way into the kernel: a system call, or a page fault. */
struct kernel_entry {
	const struct call_type *type;
	long number;
	uint64_t arguments[CALL_ARGUMENTS];
};

/* A number of -1 is a page fault. i386's socketcall() becomes the call that it stands for. */
struct kernel_entry kernel_entry_decode(const struct sampled_process *process, long number,
					const uint64_t arguments[static CALL_ARGUMENTS]);

bool kernel_entry_is(const struct kernel_entry *entry, const char *name);

/* The name must be in the table. */
long system_call_number(const struct sampled_process *process, const char *name);
