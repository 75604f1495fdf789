/* A process's frames: checks what the shim sent, follows each window, and finds the hitches. */
#pragma once

#include "analysis/hitch-detect.h"
#include "daemon/store.h"

/* The record is a private copy, but its contents are not trusted. */
void frame_log_add(struct store *store, struct process *process, const struct hitch_rule *rule,
		   uint64_t instance, const struct shim_frame *record, uint64_t now_ns);

/* Works out the process's frame metrics for a sample. */
void frame_log_sample(const struct store *store, struct process *process, uint64_t now_ns);
