/* Gives every kernel the newest one's interfaces, by the results of features.c. */
#pragma once

#include <drm/gpu_scheduler.h>
#include <linux/hrtimer.h>

#include <have.h>

#ifndef HAVE_SCHED_INIT_ARGS
struct drm_sched_init_args {
	const struct drm_sched_backend_ops *ops;
	u32 num_rqs, credit_limit;
	long timeout;
	const char *name;
	struct device *dev;
};

#define drm_sched_init(sched, args) \
	drm_sched_init(sched, (args)->ops, (args)->credit_limit, 0, (args)->timeout, NULL, NULL, \
		       (args)->name, (args)->dev)
#endif

#ifndef HAVE_SCHED_CLIENT_ID
#define drm_sched_job_init(job, entity, credits, owner, client_id) \
	drm_sched_job_init(job, entity, owner)
#endif

#if defined(HAVE_SCHED_START_RECOVERY)
#define drm_sched_start(sched, error) drm_sched_start(sched, true)
#elif !defined(HAVE_SCHED_START_ERRNO)
#define drm_sched_start(sched, error) drm_sched_start(sched)
#endif

#ifndef HAVE_SCHED_STAT_RESET
#define DRM_GPU_SCHED_STAT_RESET DRM_GPU_SCHED_STAT_NOMINAL
#endif

#ifdef HAVE_ATOMIC_COMMIT
typedef struct drm_atomic_commit atomic_update;
#else
typedef struct drm_atomic_state atomic_update;
#endif

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif
