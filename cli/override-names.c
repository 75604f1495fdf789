#include "cli/override-names.h"

#include "common/log.h"
#include "common/overrides.h"
#include "common/text.h"

static bool choose(const char *name, struct override_choice *choice)
{
	enum override override = override_find(name);

	if (override >= OVERRIDES && strcmp(name, NONE_TEXT) != 0) {
		log_usage("there is no override '%s'; there are %s and " NONE_TEXT, name,
			  format_overrides(ALL_OVERRIDES).text);
		return false;
	}
	choice->is_made = true;
	choice->says_none |= override >= OVERRIDES;
	choice->overrides |= BIT(override) & ALL_OVERRIDES;
	if (choice->says_none && choice->overrides)
		log_usage("'" NONE_TEXT "' switches all overrides off, so it goes with no other");
	return !choice->says_none || !choice->overrides;
}

bool choose_overrides(const char *names, struct override_choice *choice)
{
	char name[64];

	do {
		size_t length = strcspn(names, ",");

		snprintf(name, sizeof(name), "%.*s", (int)MIN(length, sizeof(name)), names);
		if (!choose(name, choice))
			return false;
		names += length;
	} while (*names++);
	return true;
}

struct cell format_overrides(uint32_t overrides)
{
	struct cell cell = { "" };

	for (enum override override = 0; override < OVERRIDES; override++)
		if (overrides & BIT(override))
			text_append(cell.text, sizeof(cell.text), " ", override_name(override));
	return *cell.text ? cell : format_text(NONE_TEXT);
}
