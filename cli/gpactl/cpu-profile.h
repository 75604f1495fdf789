/* 'gpactl profile --cpu', which has options of its own. */
#pragma once

#include <stdbool.h>

bool wants_cpu_profile(int argc, char **argv);
int run_cpu_profile(int argc, char **argv, const char *usage);
