/* One line on standard error, behind the program's name, made safe for a terminal. */
#pragma once

#include "common/macros.h"

#define EXIT_USAGE 2

void log_message(const char *format, ...) _printf_(1, 2);

/* Appends the text of the negative errno r, and returns r. */
int log_errno(int r, const char *format, ...) _printf_(2, 3);

/* Adds a pointer to --help, and returns EXIT_USAGE. */
int log_usage(const char *format, ...) _printf_(1, 2);

/* Reports what getopt_long() meant by returning '?' or ':', and returns EXIT_USAGE. */
int log_bad_option(int returned, char *const *argv);
