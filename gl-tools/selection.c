#include "gl-tools/selection.h"

#include <fnmatch.h>
#include <string.h>

#include "gl-tools/item.h"

uint64_t signature_of(const struct gl_context *context, const struct call *call)
{
	const char *name = core_name_of(call->function);
	const int64_t facts[] = { draw_of(call).vertices, call_integer(call, "list", 0),
				  item_program(context, call), item_framebuffer(context, call) };
	uint64_t hash = hash_more(hash_more(0, name, strlen(name)), facts, sizeof(facts));
	const struct open_region *regions;
	size_t count = shim->regions(&regions);

	for (size_t i = 0; i < count; i++)
		hash = hash_more(hash, regions[i].name, strlen(regions[i].name));
	return hash;
}

static bool is_in_region(const char *pattern)
{
	const struct open_region *regions;
	size_t count = shim->regions(&regions);

	for (size_t i = 0; i < count; i++)
		if (strcmp(pattern, regions[i].name) == 0 ||
		    fnmatch(pattern, regions[i].name, 0) == 0)
			return true;
	return false;
}

bool is_selected(const struct item_selection *selection, uint32_t number,
		 const struct gl_context *context, const struct call *call)
{
	bool is_in_range = selection->range_count == 0;

	for (size_t i = 0; i < selection->range_count; i++)
		is_in_range |=
			number >= selection->ranges[i].first && number <= selection->ranges[i].last;
	return is_in_range && (!*selection->region || is_in_region(selection->region)) &&
	       (!selection->has_program || item_program(context, call) == selection->program);
}
