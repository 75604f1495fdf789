/* Works out what is left of a transfer, as a system call that takes one buffer. */
#include "stack-sampler/sampling/transfers.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "stack-sampler/sampling/descriptors.h"

#define VECTORS_MAX 1024

/* The members of struct msghdr, each of which takes one word. */
enum {
	MESSAGE_VECTORS = 2,
	MESSAGE_VECTOR_COUNT,
	MESSAGE_CONTROL,
	MESSAGE_WORDS
};

static bool read_vectors(const struct sampled_process *process, struct transfer_rest *rest,
			 uint64_t address, uint64_t count)
{
	static uint64_t words[2 * VECTORS_MAX];

	if (count > VECTORS_MAX || !process_peek_words(process, address, words, 2 * count))
		return false;
	rest->vectors = address;
	rest->vector_count = count;
	for (size_t i = 0; i < count; i++)
		rest->size += words[2 * i + 1];
	return true;
}

static bool read_message(const struct sampled_process *process, struct transfer_rest *rest,
			 uint64_t address, bool is_receiving)
{
	uint64_t message[MESSAGE_WORDS];

	/* A later part could carry descriptors, which a plain receive would throw away. */
	return process_peek_words(process, address, message, MESSAGE_WORDS) &&
	       !(is_receiving && message[MESSAGE_CONTROL]) &&
	       read_vectors(process, rest, message[MESSAGE_VECTORS], message[MESSAGE_VECTOR_COUNT]);
}

static uint64_t flags_of(const struct kernel_entry *call)
{
	enum transfer_form form = call->type->transfer;

	return call->arguments[form == TRANSFER_SENDMSG || form == TRANSFER_RECVMSG ? 2 : 3];
}

/* Whether the call goes on until all is moved, unless it is interrupted or fails. */
static bool moves_all(const struct sampled_process *process, const struct kernel_entry *call)
{
	int fd = (int)call->arguments[0];
	struct descriptor_info file;

	if (call->type->transfer == TRANSFER_RANDOM || call->type->transfer == TRANSFER_COPY)
		return true;
	descriptor_read(process, fd, &file);
	switch (call->type->transfer) {
	case TRANSFER_READ:
	case TRANSFER_READV:
		return file.is_endless;
	case TRANSFER_WRITE:
	case TRANSFER_WRITEV:
		return (S_ISFIFO(file.mode) || S_ISSOCK(file.mode) || S_ISCHR(file.mode)) &&
		       descriptor_blocks(process, fd);
	case TRANSFER_SEND:
	case TRANSFER_SENDMSG:
		return !(flags_of(call) & MSG_DONTWAIT) && descriptor_blocks(process, fd);
	case TRANSFER_RECV:
	case TRANSFER_RECVMSG:
		return (flags_of(call) & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK)) == MSG_WAITALL &&
		       file.is_stream && descriptor_blocks(process, fd);
	default:
		return !S_ISFIFO(file.mode) && descriptor_blocks(process, fd);
	}
}

static void use_call(const struct sampled_process *process, struct transfer_rest *rest,
		     const char *name, uint64_t flags)
{
	rest->number = (uint64_t)system_call_number(process, name);
	rest->arguments[3] = flags;
	rest->arguments[4] = rest->arguments[5] = 0;
}

static bool describe(const struct sampled_process *process, const struct kernel_entry *call,
		     struct transfer_rest *rest)
{
	enum transfer_form form = call->type->transfer;
	const uint64_t *arguments = call->arguments;

	if (form == TRANSFER_READ || form == TRANSFER_READV) {
		use_call(process, rest, "read", 0);
	} else if (form == TRANSFER_WRITE || form == TRANSFER_WRITEV) {
		use_call(process, rest, "write", 0);
	} else if (form == TRANSFER_SEND || form == TRANSFER_SENDMSG) {
		/* A send that fails half way raises no SIGPIPE, and it connects only once. */
		use_call(process, rest, "sendto",
			 (flags_of(call) | MSG_NOSIGNAL) & ~(uint64_t)MSG_FASTOPEN);
	} else if (form == TRANSFER_RECV || form == TRANSFER_RECVMSG) {
		use_call(process, rest, "recvfrom", flags_of(call));
	} else if (form == TRANSFER_RANDOM) {
		rest->buffer_argument = 0;
		rest->size_argument = 1;
	} else {
		rest->buffer_argument = NO_BUFFER_ARGUMENT;
		rest->size_argument = form == TRANSFER_SENDFILE ? 3 : 4;
	}
	if (form == TRANSFER_READV || form == TRANSFER_WRITEV)
		return read_vectors(process, rest, arguments[1], arguments[2]);
	if (form == TRANSFER_SENDMSG || form == TRANSFER_RECVMSG)
		return read_message(process, rest, arguments[1], form == TRANSFER_RECVMSG);
	rest->buffer =
		rest->buffer_argument == NO_BUFFER_ARGUMENT ? 0 : arguments[rest->buffer_argument];
	rest->size = arguments[rest->size_argument];
	return true;
}

bool transfer_is_cut_short(const struct sampled_process *process, const struct kernel_entry *call,
			   uint64_t done, struct transfer_rest *ret)
{
	*ret = (struct transfer_rest){ .done = done,
				       .number = (uint64_t)call->number,
				       .buffer_argument = 1,
				       .size_argument = 2 };
	memcpy(ret->arguments, call->arguments, sizeof(ret->arguments));
	return call->type->transfer != TRANSFER_NONE && describe(process, call, ret) &&
	       done < ret->size && moves_all(process, call);
}

bool transfer_hand_over(const struct sampled_process *process, struct transfer_rest *rest,
			struct user_regs_struct *registers)
{
	uint64_t sp = registers->rsp - TRANSFER_REST_FRAME_SIZE;
	struct iovec local = { rest, sizeof(*rest) },
		     remote = { (void *)(uintptr_t)sp, sizeof(*rest) };

	rest->return_address = registers->rip;
	if (process_vm_writev(process->pid, &local, 1, &remote, 1, 0) != sizeof(*rest))
		return false;
	/* The next stop can come before it has run, and must not hand the same call over again. */
	registers->orig_rax = (unsigned long long)-1;
	registers->rsp = sp;
	registers->rip = process->finish_transfer;
	return true;
}
