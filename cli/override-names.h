/* Overrides as a user names them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "cli/format.h"

/* Starts zeroed. */
struct override_choice {
	uint32_t overrides; /* bits of enum override */
	bool is_made, says_none;
};

/* Adds a name, or several between commas. False once it has said what is wrong. */
bool choose_overrides(const char *names, struct override_choice *choice);

/* Between blanks, as 'gpactl override' takes them. */
struct cell format_overrides(uint32_t overrides);
