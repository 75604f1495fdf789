/* Decodes a hitch's wait for the GPU, and puts it into words. */
#include "client/recording/gpu-wait.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "client/lookup.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define TIME_MAX_MS 1e12
/* What has less than this share of the main part, or of the first blocker, would only be noise. */
#define SHARE_SHOWN 0.25

#define REASON_ROW(id, reason, time) { reason, time },

static const struct {
	const char *name, *time_key;
} reasons[] = { GPU_WAIT_TABLE(REASON_ROW) };

static const char *const blockers_keys[GPU_WAIT_PARTS] = {
	[GPU_WAIT_QUEUED] = "behind",
	[GPU_WAIT_DEPENDENCY] = "depends_on",
	[GPU_WAIT_SHARED] = "shared_with",
};

const char *gpu_wait_reason_name(enum gpu_wait_part reason)
{
	return reasons[reason].name;
}

enum gpu_wait_part gpu_wait_reason_named(const char *name)
{
	enum gpu_wait_part reason = 0;

	while (reason < GPU_WAIT_PARTS && strcmp(name, reasons[reason].name) != 0)
		reason++;
	return reason;
}

static double time_at(const json_t *object, const char *key)
{
	double ms = api_number(object, key);

	return ms > 0 && ms <= TIME_MAX_MS ? ms : 0;
}

bool run_gpu_wait_decode(const json_t *hitch, struct run_gpu_wait *ret)
{
	const json_t *wait = json_object_get(hitch, "gpu_wait");

	if (!json_is_object(wait))
		return false;
	ret->reason = gpu_wait_reason_named(api_text(wait, "reason", ""));
	ret->ring = api_text(wait, "ring", "");
	for (enum gpu_wait_part reason = 0; reason < GPU_WAIT_PARTS; reason++) {
		struct run_wait_part *part = &ret->parts[reason];

		*part = (struct run_wait_part){ .time_ms =
							time_at(wait, reasons[reason].time_key) };
		FOR_EACH_JSON(blocker, json_object_get(wait, blockers_keys[reason]))
			if (part->blocker_count < GPU_WAIT_BLOCKERS_MAX)
				part->blockers[part->blocker_count++] = (struct run_blocker){
					bounded_integer(json_object_get(blocker, "pid"), INT32_MAX),
					api_text(blocker, "name", ""), time_at(blocker, "time_ms")
				};
	}
	return true;
}

static struct gpu_wait_text blockers_text(const struct run_wait_part *part)
{
	struct gpu_wait_text list = { "" };
	size_t count = MIN(part->blocker_count, 1);

	while (count < part->blocker_count &&
	       part->blockers[count].time_ms >= SHARE_SHOWN * part->blockers[0].time_ms)
		count++;
	for (size_t i = 0; i < count; i++) {
		const struct run_blocker *blocker = &part->blockers[i];
		char name[64];

		if (blocker->pid >= 0)
			snprintf(name, sizeof(name), "%.40s (%" PRId64 ")",
				 *blocker->name ? blocker->name : "a process", blocker->pid);
		else
			snprintf(name, sizeof(name), "%.40s",
				 strcmp(blocker->name, "kernel") == 0 ? "the kernel"
				 : *blocker->name                     ? blocker->name
								      : "another process");
		text_append(list.text, sizeof(list.text), i + 1 < count ? ", " : " and ", name);
	}
	return list;
}

struct gpu_wait_text gpu_wait_part_text(enum gpu_wait_part reason, const struct run_wait_part *part)
{
	struct gpu_wait_text blockers = blockers_text(part), words;
	const char *who = blockers.text, *lasting = isnan(part->time_ms) ? "" : " for";
	size_t size = sizeof(words.text);
	char time[32] = "";

	if (!isnan(part->time_ms))
		snprintf(time, sizeof(time), " %.*fms", part->time_ms < 1 ? 3 : 1, part->time_ms);
	if (reason == GPU_WAIT_OWN)
		snprintf(words.text, size, "its own job ran%s", time);
	else if (reason == GPU_WAIT_QUEUED && !*who && !*time)
		snprintf(words.text, size, "queued behind no known process");
	else if (reason == GPU_WAIT_QUEUED)
		snprintf(words.text, size, "queued%s%s%.300s", time, *who ? " behind " : "", who);
	else if (reason == GPU_WAIT_DEPENDENCY)
		snprintf(words.text, size, "waited%s for %s%.300s", time,
			 *who ? "a job of " : "a fence", who);
	else if (reason == GPU_WAIT_MEMORY_MOVE)
		snprintf(words.text, size, "the driver moved memory%s%s", lasting, time);
	else
		snprintf(words.text, size, "shared the GPU%s%.300s%s%s", *who ? " with " : "", who,
			 lasting, time);
	text_make_valid(words.text);
	return words;
}

struct gpu_wait_text gpu_wait_sentence(const json_t *hitch)
{
	struct gpu_wait_text words = { "" };
	struct run_gpu_wait wait;
	double least_ms = 0;
	char ring[64];

	if (!run_gpu_wait_decode(hitch, &wait))
		return words;
	if (wait.reason < GPU_WAIT_PARTS) {
		words = gpu_wait_part_text(wait.reason, &wait.parts[wait.reason]);
		least_ms = SHARE_SHOWN * wait.parts[wait.reason].time_ms;
		text_copy(ring, sizeof(ring), wait.ring);
		if (*ring)
			text_append(words.text, sizeof(words.text), " on ", ring);
	}
	for (enum gpu_wait_part reason = 0; reason < GPU_WAIT_PARTS; reason++)
		if (reason != wait.reason && wait.parts[reason].time_ms > least_ms)
			text_append(words.text, sizeof(words.text), ", ",
				    gpu_wait_part_text(reason, &wait.parts[reason]).text);
	text_make_valid(words.text);
	return words;
}
