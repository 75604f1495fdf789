/* A thread for one GPU's sensors, because a read can hang in the driver. */
#pragma once

#include "drm-probes/discovery.h"

struct gpu_worker;

/* The worker adds to the eventfd after each read. It keeps its own copy of all three. */
int gpu_worker_new(const struct rootfs *root, const struct gpu_device *device, int eventfd,
		   struct gpu_worker **ret);

/* Does not wait for a read in progress: the thread then frees itself when it is done. */
void gpu_worker_free(struct gpu_worker *worker);

/* Asks for a read. False: the last one has not finished. */
bool gpu_worker_request(struct gpu_worker *worker, bool has_work);

/* Gives the latest sample. False: a read is in progress, so this is an older one. */
bool gpu_worker_result(struct gpu_worker *worker, struct gpu_sample *ret);
