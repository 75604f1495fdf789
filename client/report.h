/* What a run comes to. docs/recordings.md has the keys. */
#pragma once

#include <jansson.h>

#include "client/error.h"

/* `process` is as for run_tally_new(). The caller owns the object. */
int report_file(const char *path, const char *process, json_t **ret, struct client_error *error);
