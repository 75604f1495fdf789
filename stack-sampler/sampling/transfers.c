/* Works out what is left of a transfer that was cut short, as calls with one buffer each. */
#include "stack-sampler/sampling/transfers.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "stack-sampler/sampling/descriptors.h"

#define VECTORS_MAX 1024
/* The kernel moves no more than this in one call. */
#define TRANSFER_BYTES_MAX UINT64_C(0x7FFFF000)
#define NO_ARGUMENT CALL_ARGUMENTS

/* The members of struct msghdr, each of which takes one word. */
enum {
	MESSAGE_VECTORS = 2,
	MESSAGE_VECTOR_COUNT,
	MESSAGE_CONTROL,
	MESSAGE_WORDS
};

struct transfer {
	struct kernel_entry call; /* complete but for its buffer and size */
	size_t buffer_argument, size_argument;
	size_t vector_count;
	uint64_t vectors[2 * VECTORS_MAX]; /* the address and the size of each */
};

static bool read_vectors(const struct sampled_process *process, struct transfer *transfer,
			 uint64_t address, uint64_t count)
{
	transfer->vector_count = count;
	return count <= VECTORS_MAX &&
	       process_peek_words(process, address, transfer->vectors, 2 * count);
}

static bool read_message(const struct sampled_process *process, struct transfer *transfer,
			 uint64_t address, bool is_receiving)
{
	uint64_t message[MESSAGE_WORDS];

	/* A later part could carry descriptors, which a plain receive would throw away. */
	return process_peek_words(process, address, message, MESSAGE_WORDS) &&
	       !(is_receiving && message[MESSAGE_CONTROL]) &&
	       read_vectors(process, transfer, message[MESSAGE_VECTORS],
			    message[MESSAGE_VECTOR_COUNT]);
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

static void use_call(const struct sampled_process *process, struct transfer *transfer,
		     const char *name, uint64_t flags)
{
	transfer->call.number = system_call_number(process, name);
	transfer->call.arguments[3] = flags;
	transfer->call.arguments[4] = transfer->call.arguments[5] = 0;
}

static bool describe(const struct sampled_process *process, const struct kernel_entry *call,
		     struct transfer *transfer)
{
	enum transfer_form form = call->type->transfer;
	const uint64_t *arguments = call->arguments;

	transfer->call = *call;
	transfer->buffer_argument = 1;
	transfer->size_argument = 2;
	if (form == TRANSFER_READ || form == TRANSFER_READV) {
		use_call(process, transfer, "read", 0);
	} else if (form == TRANSFER_WRITE || form == TRANSFER_WRITEV) {
		use_call(process, transfer, "write", 0);
	} else if (form == TRANSFER_SEND || form == TRANSFER_SENDMSG) {
		/* A send that fails half way raises no SIGPIPE, and a connection is made only once.
		 */
		use_call(process, transfer, "sendto",
			 (flags_of(call) | MSG_NOSIGNAL) & ~(uint64_t)MSG_FASTOPEN);
	} else if (form == TRANSFER_RECV || form == TRANSFER_RECVMSG) {
		use_call(process, transfer, "recvfrom", flags_of(call));
	} else if (form == TRANSFER_RANDOM) {
		transfer->buffer_argument = 0;
		transfer->size_argument = 1;
	} else {
		transfer->buffer_argument = NO_ARGUMENT;
		transfer->size_argument = form == TRANSFER_SENDFILE ? 3 : 4;
	}
	if (form == TRANSFER_READV || form == TRANSFER_WRITEV)
		return read_vectors(process, transfer, arguments[1], arguments[2]);
	if (form == TRANSFER_SENDMSG || form == TRANSFER_RECVMSG)
		return read_message(process, transfer, arguments[1], form == TRANSFER_RECVMSG);
	transfer->vector_count = 1;
	transfer->vectors[0] =
		transfer->buffer_argument == NO_ARGUMENT ? 0 : arguments[transfer->buffer_argument];
	transfer->vectors[1] = arguments[transfer->size_argument];
	return true;
}

struct transfer *transfer_resume(const struct sampled_process *process,
				 const struct kernel_entry *call, uint64_t done)
{
	_cleanup_free_ struct transfer *transfer =
		call->type->transfer == TRANSFER_NONE ? NULL : malloc(sizeof(*transfer));

	if (!transfer || !describe(process, call, transfer) ||
	    transfer_next(transfer, done, &(struct kernel_entry){ 0 }) == 0 ||
	    !moves_all(process, call))
		return NULL;
	return take_ptr(transfer);
}

uint64_t transfer_next(const struct transfer *transfer, uint64_t done, struct kernel_entry *ret)
{
	uint64_t room = SUB_OR_ZERO(TRANSFER_BYTES_MAX, done);

	for (size_t i = 0; i < transfer->vector_count; i++) {
		uint64_t address = transfer->vectors[2 * i], size = transfer->vectors[2 * i + 1];

		if (done >= size) {
			done -= size;
			continue;
		}
		*ret = transfer->call;
		if (transfer->buffer_argument != NO_ARGUMENT)
			ret->arguments[transfer->buffer_argument] = address + done;
		return ret->arguments[transfer->size_argument] = MIN(size - done, room);
	}
	return 0;
}
