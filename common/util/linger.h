/*
 * A peer on a Unix socket can pass us a TCP socket that is set to linger. Reading or closing our
 * end discards that socket, and blocks for as long as the peer chose. Linux 6.16 can refuse passed
 * descriptors. On older kernels only a signal ends the wait, so between these calls a timer keeps
 * sending one. They are for the loop's thread, and do not nest.
 */
#pragma once

#include <sys/types.h>

void linger_guard_begin(void);
void linger_guard_end(void);

void close_without_lingering(int fd);

/* Does not wait. Returns the message's length, or a negative errno. */
ssize_t receive_without_lingering(int fd, void *data, size_t size);
