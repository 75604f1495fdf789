/* A process's frame metrics, for the latest sample and for its whole life. */
#pragma once

#include "common/protocol/control.h"
#include "daemon/store/store.h"

/* Works out the process's frame metrics for a sample. Its GPUs and ioctls must be in. */
void frames_sample(const struct store *store, struct process *process, uint64_t now_ns);

/* OpenGL if any window uses it, or if there is none yet; else Vulkan if any uses that. */
enum graphics_api frames_api(const struct process *process);

/* Sums up the process's frames since it started. */
struct control_process frames_lifetime(const struct process *process);

/* Replaces an exited process's windows by that summary, since they are most of its memory. */
void frames_close(struct process *process, uint64_t now_ns);
