/* The parts of the DRM probes, each of which a kernel can accept or refuse separately. */
#pragma once

#include "common/model/source.h"
#include "common/util/rootfs.h"

struct probes_bpf;

/* In order of importance. A feature comes after those that it depends on. */
enum probe_feature {
	FEATURE_FENCE_WAITS,
	FEATURE_IOCTLS,
	FEATURE_VENDOR_IOCTLS, /* loaded here, and attached by bpf/vendors/kprobes.c */
	FEATURE_CLIENTS,
	FEATURE_JOBS,
	FEATURE_FENCE_POLLS,
	FEATURE_COMPAT_IOCTLS,
	FEATURE_WAITERS,
	FEATURE_VBLANKS,
	FEATURE_FLIPS,
	FEATURE_STACK_NAMES,
	FEATURE_SLEEP_STACKS,
	PROBE_FEATURES
};

/* A bit for each enum probe_feature. */
typedef unsigned int feature_set;

static inline bool has_feature(feature_set set, enum probe_feature feature)
{
	return set & 1U << feature;
}

/* Switches the other features off, in a skeleton that is open and not yet loaded. */
void features_select(struct probes_bpf *skeleton, feature_set set);

/* Attaches a set of features, in place of the set that it attached before. */
typedef int features_attach_fn(feature_set set, void *userdata);

/*
 * Leaves as many of the wanted attached as the kernel accepts, and returns which; 0 if they would
 * measure nothing. Sets the error of each that was refused.
 */
feature_set features_attach_most(feature_set wanted, features_attach_fn *attach, void *userdata,
				 int errors[static PROBE_FEATURES]);

#define NO_DRM_REASON "the kernel has no DRM loaded: load a GPU driver, then restart gpad"

/*
 * Does the same after checking that eBPF is usable. The status says what is missing, and why. It
 * leaves out DRM's probes where there is no DRM, and the vendors', which most machines do not need.
 */
feature_set features_attach(const struct rootfs *root, features_attach_fn *attach, void *userdata,
			    struct source_status *status);
