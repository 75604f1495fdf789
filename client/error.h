/* The client code prints nothing. It hands its caller a sentence to show. */
#pragma once

#include "common/macros.h"

struct client_error {
	char message[768];
};

/* Sets the message and returns r. */
int client_fail(struct client_error *error, int r, const char *format, ...) _printf_(3, 4);

static inline int fail_for_memory(struct client_error *error)
{
	client_fail(error, 0, "there is no memory");
	return -ENOMEM;
}
