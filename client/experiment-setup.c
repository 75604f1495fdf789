#include "client/experiment-setup.h"

#include <string.h>

#include "common/parse.h"
#include "common/text.h"

static int add_range(struct item_selection *selection, char *text, struct client_error *error)
{
	const char *first = strsep(&text, "-");
	uint64_t from, to;

	if (parse_uint(first, 1, FRAME_ITEMS_MAX, &from) < 0 ||
	    parse_uint(text ? text : first, from, FRAME_ITEMS_MAX, &to) < 0)
		return -EINVAL;
	if (selection->range_count == RANGES_MAX)
		return client_fail(error, -E2BIG, "a selection can have %u ranges", RANGES_MAX);
	selection->ranges[selection->range_count++] =
		(struct item_range){ (uint32_t)from, (uint32_t)to };
	return 0;
}

static int add_ranges(struct item_selection *selection, const char *text,
		      struct client_error *error)
{
	_cleanup_free_ char *copy = strdup(text);
	char *rest = copy;
	int r = copy ? 0 : -EINVAL;

	while (r >= 0 && rest)
		r = add_range(selection, strsep(&rest, ","), error);
	if (r != -EINVAL)
		return r;
	return client_fail(
		error, r,
		"--select takes items from 1 to %u such as 7 or 10-20,25, or region=NAME, "
		"program=N or all; not '%.80s'",
		FRAME_ITEMS_MAX, text);
}

int selection_add(struct item_selection *selection, const char *text, struct client_error *error)
{
	const char *region = text_after(text, "region="), *program = text_after(text, "program=");
	uint64_t name = 0;

	if ((region && *selection->region) || (program && selection->has_program))
		return client_fail(error, -EINVAL, "a selection can name one %s",
				   region ? "region, or a pattern for several" : "program");
	if (region && (!*region || strlen(region) >= sizeof(selection->region)))
		return client_fail(error, -EINVAL, "a region's name has 1 to %zu bytes",
				   sizeof(selection->region) - 1);
	if (program && parse_uint(program, 0, UINT32_MAX, &name) < 0)
		return client_fail(error, -EINVAL,
				   "program= takes a program's number, or 0 for none; not '%.80s'",
				   program);
	if (region) {
		memcpy(selection->region, region, strlen(region) + 1);
	} else if (program) {
		selection->has_program = true;
		selection->program = (uint32_t)name;
	} else if (strcmp(text, "all") != 0) {
		return add_ranges(selection, text, error);
	}
	return 0;
}

int change_add_setting(struct item_change *change, const char *text, struct client_error *error)
{
	if (!text_matches(text, "?*=?*") || strlen(text) >= SETTING_SIZE)
		return client_fail(error, -EINVAL,
				   "--set takes NAME=VALUE in up to %d bytes, such as "
				   "GL_CULL_FACE=on; not '%.80s'",
				   SETTING_SIZE - 1, text);
	if (change->setting_count == SETTINGS_MAX)
		return client_fail(error, -E2BIG, "an experiment can set %u values", SETTINGS_MAX);
	memcpy(change->settings[change->setting_count++], text, strlen(text) + 1);
	return 0;
}

int change_set_filter(struct item_change *change, const char *text, struct client_error *error)
{
	static const char *const names[] = { [FILTER_NEAREST] = "nearest",
					     [FILTER_BILINEAR] = "bilinear",
					     [FILTER_TRILINEAR] = "trilinear",
					     [FILTER_ANISOTROPIC] = "anisotropic" };

	for (change->filter = FILTER_NEAREST; change->filter < ARRAY_SIZE(names); change->filter++)
		if (strcmp(text, names[change->filter]) == 0)
			return 0;
	return client_fail(
		error, -EINVAL,
		"--filter takes nearest, bilinear, trilinear or anisotropic, not '%.80s'", text);
}

int change_set_shrink(struct item_change *change, const char *text, struct client_error *error)
{
	uint64_t factor;

	if (parse_uint(text, 2, 1U << HALVINGS_MAX, &factor) < 0 || factor & (factor - 1))
		return client_fail(error, -EINVAL,
				   "--shrink takes a power of two from 2 to %u, not '%.80s'",
				   1U << HALVINGS_MAX, text);
	change->halvings = (uint32_t)__builtin_ctzll(factor);
	return 0;
}

bool change_is_empty(const struct item_change *change)
{
	return !change->overrides && !change->filter && !change->halvings &&
	       !change->setting_count && !*change->source;
}
