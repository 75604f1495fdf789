/* What the commands that start a program have in common. */
#pragma once

#include "client/error.h"

/* As env and the shells have them. */
#define EXIT_OWN_FAILURE 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

/* These two print the reason, and return the exit status. */
int fail_to_run(const char *program, int r);
int fail_on_own(const struct client_error *error);
