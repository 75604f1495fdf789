/* Where stalled threads sleep, as function names. No address leaves this folder. */
#pragma once

#include "bpf/drm-ioctl.h"

#define STACKS_MAX 512

/* Readable while a thread's stack is waiting to be fetched. */
int stacks_fd(const struct ioctl_probe *probe);
void stacks_fetch(struct ioctl_probe *probe);
