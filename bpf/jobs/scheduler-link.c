/* Attaches the job probes under the names that this kernel's tracepoints have. */
#include "bpf/jobs/scheduler-link.h"

#include <bpf/libbpf.h>
#include <string.h>

#include "bpf/jobs/scheduler-layout.h"
#include "bpf/loading.h"
#include "bpf/probes.skel.h"

#define SCHEDULER_USERS "sys/module/" SCHEDULER_MODULE "/holders"
/* AMD's packaged driver brings a scheduler of its own, with the same tracepoints. */
#define VENDOR_SCHEDULER "sys/module/amd_sched"

static const char no_scheduler[] = "no driver uses the kernel's GPU scheduler";

void scheduler_link_done(struct scheduler_link *link)
{
	for (size_t i = SCHEDULER_TRACEPOINTS; i > 0; i--)
		bpf_link__destroy(take_ptr(link->links[i - 1]));
}

/* -ESRCH: the kernel has no scheduler. */
static int attach(struct scheduler_link *link, struct probes_bpf *skeleton)
{
	/* In reverse order of a job's life, so that a job that is seen at all is seen whole. */
	const struct {
		const struct bpf_program *program;
		const char *name, *name_before_6_17;
	} tracepoints[SCHEDULER_TRACEPOINTS] = {
		{ skeleton->progs.job_finished, "drm_sched_job_done", "drm_sched_process_job" },
		{ skeleton->progs.job_scheduled, "drm_sched_job_run", "drm_run_job" },
		{ skeleton->progs.job_blocked, "drm_sched_job_unschedulable",
		  "drm_sched_job_wait_dep" },
		{ skeleton->progs.job_queued, "drm_sched_job_queue", "drm_sched_job" },
	};
	int r = 0;

	for (size_t i = 0; i < SCHEDULER_TRACEPOINTS && r == 0; i++) {
		const struct bpf_program *program = tracepoints[i].program;

		link->links[i] = bpf_program__attach_raw_tracepoint(program, tracepoints[i].name);
		if (!link->links[i] && errno == ENOENT)
			link->links[i] = bpf_program__attach_raw_tracepoint(
				program, tracepoints[i].name_before_6_17);
		if (!link->links[i])
			return errno != ENOENT ? negative_errno() : i == 0 ? -ESRCH : -EPROTO;
		/* The first reads no field, and shows that parsing the BTF is worth its time. */
		if (i == 0)
			r = scheduler_layout_read(skeleton->bss->scheduler_offsets);
	}
	return r;
}

static void set_status(struct source_status *status, int error)
{
	if (error == 0)
		source_set_ok(status);
	else if (error == -ESRCH)
		source_set_no_hardware(status, no_scheduler);
	else if (error == -ENOENT)
		source_set(status, SOURCE_UNAVAILABLE,
			   "the " SCHEDULER_MODULE " module has no BTF: use a kernel built with "
			   "CONFIG_DEBUG_INFO_BTF_MODULES");
	else if (error == -EPROTO)
		source_set(status, SOURCE_UNAVAILABLE,
			   "this kernel's GPU scheduler has tracepoints or fields that gpad does "
			   "not know: use a newer gpad");
	else
		source_set(status, SOURCE_UNAVAILABLE, REFUSAL_FORMAT, strerror(-error));
}

/* A tracepoint pins its module, so the probes let go of it when its last driver has gone. */
void scheduler_link_follow(struct scheduler_link *link, const struct rootfs *root,
			   struct probes_bpf *skeleton, struct source_status *status)
{
	uint64_t drivers = rootfs_signature(root, SCHEDULER_USERS);
	bool may_be_built_in = !link->has_looked && !rootfs_inode(root, SCHEDULER_USERS);
	int r;

	if (link->has_looked && drivers == link->drivers)
		return;
	link->has_looked = true;
	link->drivers = drivers;
	if (drivers && link->links[0])
		return;
	scheduler_link_done(link);
	if (rootfs_inode(root, VENDOR_SCHEDULER)) {
		source_set_no_hardware(status, "amdgpu-dkms has a GPU scheduler of its own, which "
					       "could not be unloaded if gpad traced it");
	} else if (!drivers && !(may_be_built_in && skeleton)) {
		source_set_no_hardware(status, no_scheduler);
	} else if (!skeleton) {
		source_set(status, SOURCE_UNAVAILABLE,
			   "needs the kernel probes: the source bpf says why they are missing");
	} else {
		r = attach(link, skeleton);
		if (r < 0)
			scheduler_link_done(link);
		set_status(status, r);
	}
}
