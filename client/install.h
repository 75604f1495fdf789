/* Finds gpad's other files, in a build tree or wherever it was installed. */
#pragma once

#include <limits.h>

#include "client/error.h"

int install_find_daemon(char path[static PATH_MAX], struct client_error *error);
int install_find_shim(char path[static PATH_MAX], struct client_error *error);
int install_find_compiler(char path[static PATH_MAX], struct client_error *error);
int install_find_stack_sampler(char path[static PATH_MAX], struct client_error *error);
