/* Finds the largest set of DRM probes that the kernel loads, and explains the others. */
#include "bpf/features.h"

#include <bpf/libbpf.h>
#include <string.h>
#include <sys/utsname.h>

#include "bpf/loading.h"
#include "bpf/probes.skel.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define ALL_FEATURES (BIT(PROBE_FEATURES) - 1)
#define FEATURES_WITHOUT_DRM \
	(BIT(FEATURE_FENCE_WAITS) | BIT(FEATURE_VENDOR_IOCTLS) | BIT(FEATURE_FENCE_POLLS) | \
	 BIT(FEATURE_WAITERS) | BIT(FEATURE_STACK_NAMES) | BIT(FEATURE_SLEEP_STACKS))
#define STALL_FEATURES \
	(BIT(FEATURE_FENCE_WAITS) | BIT(FEATURE_IOCTLS) | BIT(FEATURE_VENDOR_IOCTLS) | \
	 BIT(FEATURE_FENCE_POLLS))
/* The kernel's own ENOTSUPP, which the C library does not know. */
#define NOT_SUPPORTED 524

static const struct {
	const char *name;
	feature_set needs;
} features[PROBE_FEATURES] = {
	[FEATURE_FENCE_WAITS] = { "fence waits", 0 },
	[FEATURE_IOCTLS] = { "ioctls", 0 },
	[FEATURE_VENDOR_IOCTLS] = { "ioctls on vendors' nodes", 0 },
	[FEATURE_CLIENTS] = { "client discovery", 0 },
	[FEATURE_JOBS] = { "GPU jobs", 0 },
	[FEATURE_FENCE_POLLS] = { "polls of fences", 0 },
	[FEATURE_COMPAT_IOCTLS] = { "ioctls of 32-bit programs", BIT(FEATURE_IOCTLS) },
	[FEATURE_WAITERS] = { "waits for other threads", 0 },
	[FEATURE_VBLANKS] = { "vblanks", 0 },
	[FEATURE_FLIPS] = { "page flips", 0 },
	[FEATURE_STACK_NAMES] = { "kernel stacks", 0 },
	[FEATURE_SLEEP_STACKS] = { "kernel stacks outside fence waits", BIT(FEATURE_STACK_NAMES) },
};

/* A function that the kernel was built without needs no probe, since nothing can call it. */
static bool has_target(struct bpf_program *program)
{
	const char *target = strchr(bpf_program__section_name(program), '/') + 1;

	return bpf_program__set_attach_target(program, 0, target) == 0;
}

void features_select(struct probes_bpf *skeleton, feature_set set)
{
	const struct {
		struct bpf_program *program;
		enum probe_feature feature;
		bool may_be_absent;
	} programs[] = {
		{ skeleton->progs.fence_wait_start, FEATURE_FENCE_WAITS, false },
		{ skeleton->progs.fence_wait_end, FEATURE_FENCE_WAITS, false },
		{ skeleton->progs.drm_ioctl_enter, FEATURE_IOCTLS, false },
		{ skeleton->progs.drm_ioctl_exit, FEATURE_IOCTLS, false },
		{ skeleton->progs.vendor_ioctl_enter, FEATURE_VENDOR_IOCTLS, false },
		{ skeleton->progs.vendor_ioctl_exit, FEATURE_VENDOR_IOCTLS, false },
		{ skeleton->progs.vendor_file_opened, FEATURE_VENDOR_IOCTLS, false },
		{ skeleton->progs.memory_move_passed, FEATURE_VENDOR_IOCTLS, false },
		{ skeleton->progs.list_vendor_functions, FEATURE_VENDOR_IOCTLS, false },
		{ skeleton->progs.module_loaded, FEATURE_VENDOR_IOCTLS, true },
		{ skeleton->progs.module_unloaded, FEATURE_VENDOR_IOCTLS, true },
		{ skeleton->progs.drm_file_opened, FEATURE_CLIENTS, false },
		{ skeleton->progs.job_queued, FEATURE_JOBS, false },
		{ skeleton->progs.job_blocked, FEATURE_JOBS, false },
		{ skeleton->progs.job_scheduled, FEATURE_JOBS, false },
		{ skeleton->progs.job_finished, FEATURE_JOBS, false },
		{ skeleton->progs.vblank_entered, FEATURE_VBLANKS, false },
		{ skeleton->progs.crtc_vblank_entered, FEATURE_VBLANKS, false },
		{ skeleton->progs.vblank_passed, FEATURE_VBLANKS, false },
		{ skeleton->progs.flip_requested, FEATURE_FLIPS, false },
		{ skeleton->progs.flip_completed, FEATURE_FLIPS, false },
		{ skeleton->progs.dma_buf_polled, FEATURE_FENCE_POLLS, true },
		{ skeleton->progs.sync_file_polled, FEATURE_FENCE_POLLS, true },
		{ skeleton->progs.compat_ioctl_enter, FEATURE_COMPAT_IOCTLS, true },
		{ skeleton->progs.compat_ioctl_exit, FEATURE_COMPAT_IOCTLS, true },
		{ skeleton->progs.name_symbol, FEATURE_STACK_NAMES, false },
		{ skeleton->progs.save_stack, FEATURE_SLEEP_STACKS, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++)
		bpf_program__set_autoload(
			programs[i].program,
			has_feature(set, programs[i].feature) &&
				(!programs[i].may_be_absent || has_target(programs[i].program)));
	bpf_program__set_autoload(skeleton->progs.list_gpu_files,
				  set & (BIT(FEATURE_CLIENTS) | BIT(FEATURE_VENDOR_IOCTLS)));
	/* These two are code inside other programs, which the verifier skips when it is off. */
	skeleton->rodata->finds_waiters = has_feature(set, FEATURE_WAITERS);
	skeleton->rodata->watches_sleepers = has_feature(set, FEATURE_SLEEP_STACKS);
	bpf_map__set_autocreate(skeleton->maps.watch, has_feature(set, FEATURE_SLEEP_STACKS));
}

static feature_set without(feature_set set, enum probe_feature missing)
{
	for (enum probe_feature feature = missing; feature < PROBE_FEATURES; feature++)
		if (feature == missing || has_feature(features[feature].needs, missing))
			set &= ~BIT(feature);
	return set;
}

/*
 * A failed load does not say which program was refused. So the last features are left out until
 * the others load: the one that was left out last is at fault, and those after it are tried again.
 */
feature_set features_attach_most(feature_set wanted, features_attach_fn *attach, void *userdata,
				 int errors[static PROBE_FEATURES])
{
	feature_set kept = 0, open = wanted;
	bool is_attached = false;

	while (open) {
		enum probe_feature last = PROBE_FEATURES;
		feature_set trial = open;
		int r = 0, error = 0;

		while (trial && (r = attach(kept | trial, userdata)) < 0) {
			error = r;
			while (!has_feature(trial, --last))
				;
			trial &= ~BIT(last);
		}
		is_attached = r >= 0;
		kept |= trial;
		open &= ~trial;
		if (error) {
			errors[last] = error;
			open = without(open, last);
		}
	}
	if (!(kept & STALL_FEATURES) && !has_feature(kept, FEATURE_CLIENTS))
		return 0;
	return is_attached || attach(kept, userdata) >= 0 ? kept : 0;
}

static bool is_realtime(void)
{
	struct utsname kernel;

	return uname(&kernel) == 0 && strstr(kernel.version, "PREEMPT_RT");
}

/* NULL if no more is known than the error itself. */
static const char *cause_of(const struct rootfs *root, enum probe_feature feature, int error)
{
	bool is_in_module = feature == FEATURE_IOCTLS || feature == FEATURE_CLIENTS ||
			    feature == FEATURE_VBLANKS || feature == FEATURE_FLIPS;

	if (feature == FEATURE_SLEEP_STACKS && is_realtime())
		return "a PREEMPT_RT kernel refuses BPF timers";
	if (is_in_module && error == -ESRCH && !rootfs_inode(root, "sys/kernel/btf/drm"))
		return "the drm module has no BTF: use a kernel built with "
		       "CONFIG_DEBUG_INFO_BTF_MODULES";
	if (is_in_module && (error == -EPERM || error == -ESRCH) && !may_probe_modules())
		return "the drm module cannot be probed: give gpad CAP_SYS_ADMIN";
	if (error == -NOT_SUPPORTED)
		return "this kernel has no fentry probes, which arm64 has from Linux 6.4 on";
	return NULL;
}

/* Features that are missing for one reason are listed together. */
static void describe_missing(const struct rootfs *root, const int errors[static PROBE_FEATURES],
			     char *text, size_t size)
{
	struct {
		char names[128], reason[128];
	} groups[PROBE_FEATURES] = { 0 }, *group;

	for (enum probe_feature feature = 0; feature < PROBE_FEATURES; feature++) {
		char reason[sizeof(group->reason)];
		const char *cause;

		if (!errors[feature])
			continue;
		cause = cause_of(root, feature, errors[feature]);
		if (cause)
			text_copy(reason, sizeof(reason), cause);
		else
			snprintf(reason, sizeof(reason), REFUSAL_FORMAT,
				 strerror(-errors[feature]));
		for (group = groups; *group->reason && strcmp(group->reason, reason) != 0; group++)
			;
		text_copy(group->reason, sizeof(group->reason), reason);
		text_append(group->names, sizeof(group->names), " or ", features[feature].name);
	}
	for (group = groups; group < groups + PROBE_FEATURES && *group->reason; group++) {
		text_append(text, size, "; ", "no");
		text_append(text, size, " ", group->names);
		text_append(text, size, ", since ", group->reason);
	}
}

feature_set features_attach(const struct rootfs *root, features_attach_fn *attach, void *userdata,
			    struct source_status *status)
{
	const char *unsupported = bpf_unsupported_reason(root);
	char missing[sizeof(status->reason)] = "";
	int errors[PROBE_FEATURES] = { 0 };
	bool has_drm = rootfs_inode(root, "sys/class/drm");
	feature_set attached;

	if (!unsupported && !has_drm && !rootfs_inode(root, KPROBE_PMU))
		unsupported = NO_DRM_REASON;
	if (unsupported) {
		source_set(status, SOURCE_UNAVAILABLE, "%s", unsupported);
		return 0;
	}
	attached = features_attach_most(has_drm ? ALL_FEATURES : FEATURES_WITHOUT_DRM, attach,
					userdata, errors);
	errors[FEATURE_VENDOR_IOCTLS] = 0;
	describe_missing(root, errors, missing, sizeof(missing));
	if (attached && !*missing)
		source_set_ok(status);
	else
		source_set(status, attached ? SOURCE_PARTIAL : SOURCE_UNAVAILABLE, "%s", missing);
	return attached;
}
