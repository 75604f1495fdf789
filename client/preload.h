#pragma once

#include "client/error.h"

/* Changes this process's environment so that the programs it runs load the shim. */
int preload_shim(struct client_error *error);
