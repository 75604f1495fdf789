#include "gl-shim/renderers.h"

#include <string.h>

static struct entry {
	atomic_flag taken;
	_Atomic bool is_whole;
	struct shim_renderer renderer;
} entries[SHIM_RENDERERS_MAX];

uint32_t renderers_add(const struct shim_renderer *renderer)
{
	for (uint32_t i = 0; i < SHIM_RENDERERS_MAX; i++) {
		struct entry *entry = &entries[i];

		if (!atomic_flag_test_and_set(&entry->taken)) {
			entry->renderer = *renderer;
			entry->is_whole = true;
		}
		if (entry->is_whole && memcmp(&entry->renderer, renderer, sizeof(*renderer)) == 0)
			return i + 1;
	}
	return 0;
}

bool renderers_get(uint32_t number, struct shim_renderer *ret)
{
	if (number > SHIM_RENDERERS_MAX || !entries[number - 1].is_whole)
		return false;
	if (ret)
		*ret = entries[number - 1].renderer;
	return true;
}
