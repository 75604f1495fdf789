/* Moves the rest of an interrupted transfer, one buffer at a time. */
#include "shim-core/finish-transfer.h"

#include <errno.h>
#include <sys/uio.h>

#include "common/util/macros.h"

#if defined(__x86_64__) || defined(__i386__)

/* The kernel moves no more than this in one call. */
#define TRANSFER_BYTES_MAX 0x7FFFF000UL

/*
 * The program expects a system call to leave its vector registers alone, so this uses none. It
 * needs no leave from the sandbox, since the sampler never stops a thread that has a filter of its
 * own.
 */
__attribute__((target("no-sse,no-mmx"))) long finish_transfer(const struct transfer_rest *rest)
{
	const struct iovec *vectors = (const struct iovec *)(uintptr_t)rest->vectors;
	size_t done = (size_t)rest->done, skipped = done;
	int saved_errno = errno;

	for (size_t i = 0; i < (vectors ? rest->vector_count : 1); i++) {
		uintptr_t buffer =
			vectors ? (uintptr_t)vectors[i].iov_base : (uintptr_t)rest->buffer;
		size_t size = vectors ? vectors[i].iov_len : (size_t)rest->size;
		unsigned long a[NO_BUFFER_ARGUMENT + 1];
		long moved;

		if (skipped >= size) {
			skipped -= size;
			continue;
		}
		for (size_t k = 0; k < ARRAY_SIZE(rest->arguments); k++)
			a[k] = (unsigned long)rest->arguments[k];
		a[rest->buffer_argument] = buffer + skipped;
		a[rest->size_argument] = MIN(size - skipped, TRANSFER_BYTES_MAX - done);
		moved = syscall((long)rest->number, a[0], a[1], a[2], a[3], a[4], a[5]);
		done += (size_t)MAX(moved, 0);
		/* A signal, a timeout or an error would have ended the first call here too. */
		if (moved != (long)(size - skipped))
			break;
		skipped = 0;
	}
	errno = saved_errno;
	return (long)done;
}

#endif
