/* The set of GPUs, kept in step with sysfs, and a worker for each. */
#pragma once

#include "bpf/drm-ioctl.h"
#include "common/util/rootfs.h"
#include "daemon/store/store.h"

struct gpu_monitor;

/*
 * Finds the GPUs and opens what needs privileges. It starts no thread; the first
 * gpu_monitor_start_reads() does.
 */
int gpu_monitor_new(const struct rootfs *root, struct store *store, struct gpu_monitor **ret);
void gpu_monitor_free(struct gpu_monitor *monitor);

/* An eventfd that is written whenever a read finishes. Other workers may share it. */
int gpu_monitor_fd(const struct gpu_monitor *monitor);

/* How often a GPU whose back end reports on this source has been found, or bound anew. */
uint64_t gpu_monitor_arrivals(const struct gpu_monitor *monitor, enum source source);

/* Notices GPUs that have come or gone. */
void gpu_monitor_follow_sysfs(struct gpu_monitor *monitor);

/* A number that changes with the set of GPUs. 0 if there is none. */
uint64_t gpu_monitor_signature(const struct gpu_monitor *monitor);

/* `sees_all`: the store has every user's GPU descriptors. */
void gpu_monitor_start_reads(struct gpu_monitor *monitor, bool sees_all);

/* Whether the reads last started have finished. One that was hanging before does not count. */
bool gpu_monitor_reads_done(const struct gpu_monitor *monitor);

/* Between samples, clients that may soon be gone are read again; see drm-probes/clients.h. */
bool gpu_monitor_wants_recheck(const struct gpu_monitor *monitor);
void gpu_monitor_start_rechecks(struct gpu_monitor *monitor);

/* Puts the latest samples in the store, and each process's share. The host must be in it. */
void gpu_monitor_publish(struct gpu_monitor *monitor);

/* Names an ioctl. This is the one place in the daemon that depends on which driver it went to. */
struct ioctl_label gpu_monitor_label(struct gpu_monitor *monitor, struct ioctl_target target);

/*
 * Says that a node was used, so that its GPU is worth reading. A vendor's shared node says nothing,
 * since many of its calls never reach a GPU.
 */
void gpu_monitor_note_work(struct gpu_monitor *monitor, dev_t node);
