/* One CRTC that shows nothing. Its vblanks fall on the multiples of its period in CLOCK_MONOTONIC.
 */
#include "tests/test-gpu/display.h"

#include <drm/drm_atomic.h>
#include <drm/drm_atomic_helper.h>
#include <drm/drm_drv.h>
#include <drm/drm_fourcc.h>
#include <drm/drm_gem_framebuffer_helper.h>
#include <drm/drm_probe_helper.h>
#include <drm/drm_vblank.h>
#include <linux/module.h>

#include "tests/test-gpu/compat.h"
#include "tests/test-gpu/uapi.h"

#define SIZE TEST_GPU_DISPLAY_SIZE
/* With these, the pixel clock in kHz is a whole number at every refresh rate. */
#define HTOTAL 1000
#define VTOTAL 100

static unsigned int refresh_hz;
module_param(refresh_hz, uint, 0444);
MODULE_PARM_DESC(refresh_hz, "The display's refresh rate; with 0 there is no display");

static struct {
	struct drm_plane plane;
	struct drm_crtc crtc;
	struct drm_encoder encoder;
	struct drm_connector connector;
	struct hrtimer timer;
	bool interrupts;
} display;

static ktime_t period(void)
{
	return NSEC_PER_SEC / refresh_hz;
}

static ktime_t last_vblank(void)
{
	return rounddown(ktime_get(), period());
}

static enum hrtimer_restart on_vblank(struct hrtimer *timer)
{
	hrtimer_forward_now(timer, period());
	if (READ_ONCE(display.interrupts))
		drm_crtc_handle_vblank(&display.crtc);
	return HRTIMER_RESTART;
}

static int enable_vblank(struct drm_crtc *crtc)
{
	WRITE_ONCE(display.interrupts, true);
	return 0;
}

static void disable_vblank(struct drm_crtc *crtc)
{
	WRITE_ONCE(display.interrupts, false);
}

/* From this the kernel also counts the vblanks that had no interrupt. */
static bool get_vblank_timestamp(struct drm_crtc *crtc, int *max_error, ktime_t *ret, bool in_irq)
{
	*ret = last_vblank();
	return true;
}

static void enable_crtc(struct drm_crtc *crtc, atomic_update *update)
{
	hrtimer_start(&display.timer, last_vblank() + period(), HRTIMER_MODE_ABS);
	drm_crtc_vblank_on(crtc);
}

static void disable_crtc(struct drm_crtc *crtc, atomic_update *update)
{
	drm_crtc_vblank_off(crtc);
	hrtimer_cancel(&display.timer);
}

static void flip_at_next_vblank(struct drm_crtc *crtc, atomic_update *update)
{
	struct drm_pending_vblank_event *event = crtc->state->event;

	if (!event)
		return;
	crtc->state->event = NULL;
	spin_lock_irq(&crtc->dev->event_lock);
	if (crtc->state->active && drm_crtc_vblank_get(crtc) == 0)
		drm_crtc_arm_vblank_event(crtc, event);
	else
		drm_crtc_send_vblank_event(crtc, event);
	spin_unlock_irq(&crtc->dev->event_lock);
}

/* The kernel's own version warns when a vblank is 100 ms late, as an emulated one can be. */
static void commit_tail(atomic_update *update)
{
	drm_atomic_helper_commit_modeset_disables(update->dev, update);
	drm_atomic_helper_commit_modeset_enables(update->dev, update);
	drm_atomic_helper_commit_planes(update->dev, update, 0);
	drm_atomic_helper_commit_hw_done(update);
	drm_atomic_helper_wait_for_flip_done(update->dev, update);
	drm_atomic_helper_cleanup_planes(update->dev, update);
}

static void update_plane(struct drm_plane *plane, atomic_update *update)
{
}

static int get_modes(struct drm_connector *connector)
{
	const struct drm_display_mode mode = { DRM_MODE(
		"test", DRM_MODE_TYPE_DRIVER | DRM_MODE_TYPE_PREFERRED,
		refresh_hz * HTOTAL * VTOTAL / 1000, SIZE, SIZE, SIZE, HTOTAL, 0, SIZE, SIZE, SIZE,
		VTOTAL, 0, 0) };

	return drm_connector_helper_get_modes_fixed(connector, &mode);
}

static const struct drm_mode_config_funcs config_funcs = {
	.fb_create = drm_gem_fb_create,
	.atomic_check = drm_atomic_helper_check,
	.atomic_commit = drm_atomic_helper_commit,
};

static struct drm_mode_config_helper_funcs config_helpers = { .atomic_commit_tail = commit_tail };

static const struct drm_plane_funcs plane_funcs = {
	.update_plane = drm_atomic_helper_update_plane,
	.disable_plane = drm_atomic_helper_disable_plane,
	.destroy = drm_plane_cleanup,
	.reset = drm_atomic_helper_plane_reset,
	.atomic_duplicate_state = drm_atomic_helper_plane_duplicate_state,
	.atomic_destroy_state = drm_atomic_helper_plane_destroy_state,
};

static const struct drm_plane_helper_funcs plane_helpers = { .atomic_update = update_plane };

static const struct drm_crtc_funcs crtc_funcs = {
	.set_config = drm_atomic_helper_set_config,
	.page_flip = drm_atomic_helper_page_flip,
	.destroy = drm_crtc_cleanup,
	.reset = drm_atomic_helper_crtc_reset,
	.atomic_duplicate_state = drm_atomic_helper_crtc_duplicate_state,
	.atomic_destroy_state = drm_atomic_helper_crtc_destroy_state,
	.enable_vblank = enable_vblank,
	.disable_vblank = disable_vblank,
	.get_vblank_timestamp = get_vblank_timestamp,
};

static const struct drm_crtc_helper_funcs crtc_helpers = {
	.atomic_enable = enable_crtc,
	.atomic_disable = disable_crtc,
	.atomic_flush = flip_at_next_vblank,
};

static const struct drm_encoder_funcs encoder_funcs = { .destroy = drm_encoder_cleanup };

static const struct drm_connector_funcs connector_funcs = {
	.fill_modes = drm_helper_probe_single_connector_modes,
	.destroy = drm_connector_cleanup,
	.reset = drm_atomic_helper_connector_reset,
	.atomic_duplicate_state = drm_atomic_helper_connector_duplicate_state,
	.atomic_destroy_state = drm_atomic_helper_connector_destroy_state,
};

static const struct drm_connector_helper_funcs connector_helpers = { .get_modes = get_modes };

static void shut_down(void *drm)
{
	drm_atomic_helper_shutdown(drm);
}

int display_init(struct drm_device *drm)
{
	static const u32 format = DRM_FORMAT_XRGB8888;
	int r;

	if (!refresh_hz) {
		drm->driver_features &= ~(DRIVER_MODESET | DRIVER_ATOMIC);
		return 0;
	}
	r = drmm_mode_config_init(drm);
	if (r)
		return r;
	drm->mode_config.max_width = drm->mode_config.max_height = SIZE;
	drm->mode_config.funcs = &config_funcs;
	drm->mode_config.helper_private = &config_helpers;
	hrtimer_setup(&display.timer, on_vblank, CLOCK_MONOTONIC, HRTIMER_MODE_ABS);
	r = drm_universal_plane_init(drm, &display.plane, 0, &plane_funcs, &format, 1, NULL,
				     DRM_PLANE_TYPE_PRIMARY, NULL);
	r = r
		    ?: drm_crtc_init_with_planes(drm, &display.crtc, &display.plane, NULL,
						 &crtc_funcs, NULL);
	r = r
		    ?: drm_encoder_init(drm, &display.encoder, &encoder_funcs,
					DRM_MODE_ENCODER_VIRTUAL, NULL);
	r = r
		    ?: drm_connector_init(drm, &display.connector, &connector_funcs,
					  DRM_MODE_CONNECTOR_VIRTUAL);
	r = r ?: drm_connector_attach_encoder(&display.connector, &display.encoder);
	r = r ?: drm_vblank_init(drm, 1);
	if (r)
		return r;
	display.encoder.possible_crtcs = drm_crtc_mask(&display.crtc);
	drm_plane_helper_add(&display.plane, &plane_helpers);
	drm_crtc_helper_add(&display.crtc, &crtc_helpers);
	drm_connector_helper_add(&display.connector, &connector_helpers);
	drm_mode_config_reset(drm);
	return devm_add_action_or_reset(drm->dev, shut_down, drm);
}
