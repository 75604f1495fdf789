#pragma once

#include "daemon/settings.h"

#define OPTIONS_RUN (-1)

/* Reads the command line and the file that it names. Returns OPTIONS_RUN or an exit status. */
int options_parse(int argc, char **argv, struct settings *settings);
