/* One sample of the whole machine. */
#pragma once

#include "common/source.h"
#include "host-probes/cpu.h"
#include "host-probes/traffic.h"

/* Starts zeroed. */
struct host_probe {
	struct cpu_probe cpu;
	struct traffic_probe disks, interfaces;
};

void host_probe_done(struct host_probe *probe);

/* Reads what it can, and sets the status of each of the host's sources. */
void host_probe_read(struct host_probe *probe, const struct rootfs *root, uint64_t now_ns,
		     struct host_sample *ret, struct source_status sources[static SOURCES]);
