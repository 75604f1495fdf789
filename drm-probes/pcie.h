/* The PCIe link between a card and its slot. Reading it wakes the card. */
#pragma once

#include "drm-probes/discovery.h"

/* Starts zeroed. */
struct pcie_link {
	bool behind_bridges; /* of the card's own, whose inner link says nothing about the slot */
};

/* Finds the link, and reads the most that it can do. */
void pcie_read_limits(struct pcie_link *link, const struct rootfs *root,
		      const struct gpu_device *device, double values[static GPU_METRICS]);

/* Reads its speed and width, unless they are known already. */
void pcie_read(const struct pcie_link *link, const struct rootfs *root,
	       const struct gpu_device *device, double values[static GPU_METRICS]);

/* From a text that begins as in "16.0 GT/s" or "16.0GT/s". NAN for anything else. */
double pcie_parse_speed(const char *text);
