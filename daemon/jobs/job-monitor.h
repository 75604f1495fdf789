/* Carries jobs, vblanks and flips from the kernel probes into the store. */
#pragma once

#include <systemd/sd-event.h>

#include "bpf/drm-ioctl.h"
#include "daemon/store/store.h"

struct job_monitor;

struct job_monitor_inputs {
	const struct rootfs *root;
	struct store *store;
	struct ioctl_probe *probe; /* NULL if there is none; it outlives the monitor */
	const char *(*name_ioctl)(void *userdata, struct ioctl_target target);
	void *userdata;
};

int job_monitor_new(sd_event *event, const struct job_monitor_inputs *inputs,
		    struct job_monitor **ret);

/* The rest accept NULL. */
void job_monitor_free(struct job_monitor *monitor);

/* Call it before adding frames, so that their jobs and vblanks are known. */
void job_monitor_read_events(struct job_monitor *monitor);

/* Call one of these after adding a batch of frames, to give them their GPU time. */
void job_monitor_settle_frames(struct job_monitor *monitor, struct process *process);
void job_monitor_settle_all(struct job_monitor *monitor);

/* Follows the scheduler's module, reads the totals, and publishes the sample's figures. */
void job_monitor_read(struct job_monitor *monitor);
