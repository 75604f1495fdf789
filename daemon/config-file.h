#pragma once

#include "daemon/settings.h"

/* Applies a configuration file. It logs the first fault, with file and line. */
int config_file_load(const char *path, struct settings *settings);
