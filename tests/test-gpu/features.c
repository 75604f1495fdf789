/* Compile tests for kernel interfaces. Debian backports them, so a version number says too little.
 */
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_modeset_helper_vtables.h>
#include <drm/gpu_scheduler.h>

#define HAS_TYPE(value, type) static_assert(__same_type(value, type))

#ifdef TRY_SCHED_INIT_ARGS
static_assert(sizeof(struct drm_sched_init_args));
#endif

#ifdef TRY_SCHED_CLIENT_ID
static_assert(sizeof_field(struct drm_sched_fence, drm_client_id));
#endif

#ifdef TRY_SCHED_START_RECOVERY
HAS_TYPE(drm_sched_start, void(struct drm_gpu_scheduler *, bool));
#endif

#ifdef TRY_SCHED_START_ERRNO
HAS_TYPE(drm_sched_start, void(struct drm_gpu_scheduler *, int));
#endif

#ifdef TRY_SCHED_STAT_RESET
static_assert(DRM_GPU_SCHED_STAT_RESET);
#endif

#ifdef TRY_SHOW_FDINFO
static_assert(sizeof(&drm_show_fdinfo));
#endif

#ifdef TRY_DRIVER_DATE
static_assert(sizeof_field(struct drm_driver, date));
#endif

#ifdef TRY_ATOMIC_COMMIT
HAS_TYPE(((struct drm_crtc_state *)NULL)->state, struct drm_atomic_commit *);
#endif

#ifdef TRY_HRTIMER_SETUP
static_assert(sizeof(&hrtimer_setup));
#endif
