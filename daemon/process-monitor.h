/* Each watched process's figures. It reads /proc for those alone, and never lists it. */
#pragma once

#include "common/rootfs.h"
#include "daemon/store.h"

/* Reads CPU time and memory, and notes which processes have exited. */
void processes_read(struct store *store, const struct rootfs *root, uint64_t now_ns);

/* Once ioctls and frames are in: works out the rates, and meets the processes that they added. */
void processes_finish(struct store *store, const struct rootfs *root, uint64_t now_ns);
