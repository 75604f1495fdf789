/* The set of GPUs, kept in step with sysfs, and a worker for each. */
#pragma once

#include "common/rootfs.h"
#include "daemon/store.h"

struct gpu_monitor;

/* Starts no thread; the first gpu_monitor_start_reads() does. */
int gpu_monitor_new(const struct rootfs *root, struct store *store, struct gpu_monitor **ret);
void gpu_monitor_free(struct gpu_monitor *monitor);

/* An eventfd that is written whenever a read finishes. */
int gpu_monitor_fd(const struct gpu_monitor *monitor);

void gpu_monitor_start_reads(struct gpu_monitor *monitor);

/* Whether the reads last started have finished. One that was hanging before does not count. */
bool gpu_monitor_reads_done(const struct gpu_monitor *monitor);

/* Puts the latest samples in the store. */
void gpu_monitor_publish(struct gpu_monitor *monitor);

/* Names an ioctl by the driver behind a device node. */
struct ioctl_label gpu_monitor_label(struct gpu_monitor *monitor, dev_t node, uint8_t number);

/* Says that a node was used, so that its GPU is worth reading. */
void gpu_monitor_note_work(struct gpu_monitor *monitor, dev_t node);
