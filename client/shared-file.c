#include "client/shared-file.h"

#include <sys/mman.h>

#include "common/macros.h"

int shared_file_new(const void *data, size_t size)
{
	_cleanup_close_ int fd = memfd_create("gpad-shared", MFD_CLOEXEC);

	if (fd < 0 || (size && pwrite(fd, data, size, 0) != (ssize_t)size))
		return negative_errno();
	return take_fd(&fd);
}
