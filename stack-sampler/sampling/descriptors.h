/* What a descriptor of another process refers to. Its file is never opened. */
#pragma once

#include "stack-sampler/sampling/process.h"

struct descriptor_info {
	char kind[24];       /* such as "file", "pipe" or "tcp socket"; empty if it is not open */
	char path[PATH_MAX]; /* empty if it has none */
	mode_t mode;         /* its type's bits alone */
	bool is_stream;      /* a socket with no boundaries between messages */
	bool is_endless;     /* /dev/zero, /dev/urandom or the like */
};

void descriptor_read(const struct sampled_process *process, int fd, struct descriptor_info *ret);
bool descriptor_blocks(const struct sampled_process *process, int fd);
