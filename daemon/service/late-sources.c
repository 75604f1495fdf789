/* Watches for modules, libraries and devices that appear after the start. */
#include "daemon/service/late-sources.h"

#include <linux/capability.h>

#include "bpf/swap-libraries.h"
#include "common/util/clock.h"
#include "common/util/log.h"
#include "common/util/text.h"
#include "daemon/privileges.h"
#include "drm-probes/discovery.h"

#define CHECK_GAP_NS (3 * NS_PER_S)
/* An upgrade replaces several files, and a driver brings its parts one by one. */
#define SETTLE_NS (3 * NS_PER_S)

static const struct trigger {
	enum source source;
	const char *event;
} triggers[] = {
	{ SOURCE_BPF, "the drm module was loaded" },
	{ SOURCE_UPROBE, "a GL library was replaced or installed" },
	{ SOURCE_PMU, "an Intel GPU or its counters appeared" },
	{ SOURCE_NVML, "an NVIDIA GPU appeared" },
	{ SOURCE_RAPL, "a RAPL zone appeared" },
};

struct late_sources {
	const struct rootfs *root;
	struct store *store;
	const struct gpu_monitor *gpus;
	bool can_restart, any_is_stale;
	struct swap_libraries probed;
	uint64_t checked_ns, changed_ns;
	struct trigger_state {
		uint64_t at_start, seen; /* signatures */
		bool is_stale;
		struct source_status unmarked;
	} states[ARRAY_SIZE(triggers)];
};

/* Hashes the libraries that have no probe. One that was only removed needs no restart. */
static uint64_t unprobed_libraries(const struct swap_libraries *probed)
{
	_cleanup_(swap_libraries_done) struct swap_libraries found = { 0 };
	uint64_t signature = 0;

	swap_libraries_find(&found);
	for (size_t i = 0; i < found.count; i++) {
		size_t k = 0;

		while (k < probed->count && probed->items[k].version != found.items[i].version)
			k++;
		signature += k == probed->count ? found.items[i].version : 0;
	}
	return signature;
}

/* Each of these moves only with the system's libraries, modules and devices. */
static uint64_t signature_of(const struct late_sources *late, enum source source)
{
	const struct rootfs *root = late->root;

	switch (source) {
	case SOURCE_BPF:
		return rootfs_inode(root, "sys/class/drm");
	case SOURCE_UPROBE:
		return unprobed_libraries(&late->probed);
	case SOURCE_PMU:
		return gpu_monitor_arrivals(late->gpus, source) +
		       rootfs_signature(root, "sys/bus/event_source/devices");
	case SOURCE_RAPL:
		return rootfs_signature(root, "sys/class/powercap");
	default:
		/* The unit can make a GPU's node only once the driver has set the GPU up. */
		return gpu_monitor_arrivals(late->gpus, source) +
		       rootfs_signature(root, NVIDIA_PROC_GPUS);
	}
}

/* Whether a change would matter. A source that works gains only from a new library, or DRM. */
static bool could_gain(const struct late_sources *late, enum source source)
{
	const struct source_status *status = &late->store->sources[source];

	if (source == SOURCE_UPROBE || source == SOURCE_BPF)
		return status->state != SOURCE_OFF;
	return source_needs_fixing(status);
}

int late_sources_new(const struct rootfs *root, struct store *store, const struct gpu_monitor *gpus,
		     bool can_restart, struct late_sources **ret)
{
	struct late_sources *late;

	if (!privileges_have(CAP_SYS_ADMIN))
		return 0;
	late = malloc(sizeof(*late));
	if (!late)
		return -ENOMEM;
	*late = (struct late_sources){
		.root = root, .store = store, .gpus = gpus, .can_restart = can_restart
	};
	swap_libraries_find(&late->probed);
	for (size_t i = 0; i < ARRAY_SIZE(triggers); i++)
		if (triggers[i].source != SOURCE_UPROBE)
			late->states[i].at_start = signature_of(late, triggers[i].source);
	*ret = late;
	return 0;
}

void late_sources_free(struct late_sources *late)
{
	if (late)
		swap_libraries_done(&late->probed);
	free(late);
}

static void check_trigger(struct late_sources *late, const struct trigger *trigger,
			  struct trigger_state *state)
{
	uint64_t signature = could_gain(late, trigger->source) ? signature_of(late, trigger->source)
							       : state->at_start;

	/* 0: what there was has gone, or cannot be read just now. */
	state->is_stale = signature != 0 && signature != state->at_start;
	if (state->is_stale && signature != state->seen)
		late->changed_ns = late->checked_ns;
	state->seen = signature;
}

/* Some statuses are set anew by every sample, and others only at the start. */
static void mark(struct late_sources *late, const struct trigger *trigger,
		 struct trigger_state *state, bool is_news)
{
	struct source_status *status = &late->store->sources[trigger->source];
	bool is_marked = text_after(status->reason, trigger->event);

	if (!state->is_stale && is_marked)
		*status = state->unmarked;
	if (!state->is_stale || is_marked)
		return;
	state->unmarked = *status;
	source_set(status, MIN(status->state, SOURCE_PARTIAL),
		   "%s after gpad dropped its privileges: %s", trigger->event,
		   late->can_restart ? "it will restart in a moment" : "restart gpad");
	if (is_news)
		(late->can_restart ? log_notice
				   : log_message)("%s %s: %s", source_name(trigger->source),
						  source_state_name(status->state), status->reason);
}

bool late_sources_after_sample(struct late_sources *late, uint64_t now_ns)
{
	bool is_settling, is_due;

	if (!late)
		return false;
	is_settling = late->can_restart && late->any_is_stale;
	is_due = is_settling || now_ns - late->checked_ns >= CHECK_GAP_NS;
	if (is_due)
		late->checked_ns = now_ns;
	late->any_is_stale = false;
	for (size_t i = 0; i < ARRAY_SIZE(triggers); i++) {
		struct trigger_state *state = &late->states[i];
		bool was_stale = state->is_stale;

		if (is_due)
			check_trigger(late, &triggers[i], state);
		mark(late, &triggers[i], state, !was_stale);
		late->any_is_stale |= state->is_stale;
	}
	return is_settling && late->any_is_stale && now_ns - late->changed_ns >= SETTLE_NS;
}
