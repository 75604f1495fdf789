/* Reports each vblank and each completed page flip, with the GPU that it belongs to. */
#include "bpf/jobs/events.bpf.h"

#define DRM_EVENT_FLIP_COMPLETE 2

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct drm_device {
	struct device___kernel *dev;
};

struct drm_crtc {
	struct drm_device *dev;
};

struct drm_event {
	__u32 type;
};

struct drm_event_vblank {
	struct drm_event base;
	__u32 sequence;
};

struct drm_pending_vblank_event {
	unsigned int pipe;
	union {
		struct drm_event_vblank vbl;
	} event;
};

#pragma clang attribute pop

/* The tracepoint of a vblank names no device, so the functions that lead to it leave theirs. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, __u64);
} vblank_device SEC(".maps");

/* By the address of the event that will complete the flip. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, PENDING_FLIPS_MAX);
	__type(key, __u64);
	__type(value, struct flip_request);
} pending_flips SEC(".maps");

static __always_inline __u64 *device_slot(void)
{
	__u32 key = 0;

	return bpf_map_lookup_elem(&vblank_device, &key);
}

static __always_inline int note_device(const struct drm_device *device)
{
	__u64 *slot = device_slot();

	if (slot)
		*slot = (__u64)BPF_CORE_READ(device, dev);
	return 0;
}

SEC("fentry/drm_handle_vblank")
int BPF_PROG(vblank_entered, struct drm_device *device)
{
	return note_device(device);
}

/* The compiler may inline the function above into this one. */
SEC("fentry/drm_crtc_handle_vblank")
int BPF_PROG(crtc_vblank_entered, struct drm_crtc *crtc)
{
	return note_device(BPF_CORE_READ(crtc, dev));
}

SEC("tp_btf/drm_vblank_event")
int BPF_PROG(vblank_passed, int crtc, unsigned int sequence, __s64 time_ns)
{
	struct display_record event = { EVENT_VBLANK, time_ns, crtc, sequence };
	const __u64 *slot = device_slot();

	if (slot) {
		read_device_name(event.device, (void *)*slot);
		send_event(&event, sizeof(event));
	}
	return 0;
}

/* This runs in the ioctl that asks for the flip. The file's own pid is often logind's. */
SEC("fentry/drm_event_reserve_init")
int BPF_PROG(flip_requested, void *device, void *file, void *pending, struct drm_event *event)
{
	struct flip_request request = { .time_ns = bpf_ktime_get_ns() };
	__u64 key = (__u64)pending;

	if (BPF_CORE_READ(event, type) != DRM_EVENT_FLIP_COMPLETE)
		return 0;
	request.process = identify(get_thread(bpf_get_current_task_btf()));
	describe_caller(&request.process.caller);
	bpf_map_update_elem(&pending_flips, &key, &request, BPF_ANY);
	return 0;
}

/* Only the vblank code calls this, so the event is always one of its kind. */
SEC("fentry/drm_send_event_timestamp_locked")
int BPF_PROG(flip_completed, struct drm_device *device, struct drm_pending_vblank_event *pending,
	     __s64 time_ns)
{
	struct display_record event = { EVENT_FLIP, time_ns };
	const struct flip_request *request;
	__u64 key = (__u64)pending;

	if (BPF_CORE_READ(pending, event.vbl.base.type) != DRM_EVENT_FLIP_COMPLETE)
		return 0;
	event.crtc = BPF_CORE_READ(pending, pipe);
	event.sequence = BPF_CORE_READ(pending, event.vbl.sequence);
	read_device_name(event.device, BPF_CORE_READ(device, dev));
	request = bpf_map_lookup_elem(&pending_flips, &key);
	if (request) {
		event.request = *request;
		bpf_map_delete_elem(&pending_flips, &key);
	}
	send_event(&event, sizeof(event));
	return 0;
}
