/* Turns the name of a symbol into the one that the source code has. */
#pragma once

#include <stdbool.h>

/*
 * Demangles C++ and Rust, and drops a version and the suffix of a compiler's clone, as in
 * "update.cold". The caller frees the result, which is NULL only if memory ran out.
 */
char *readable_name(const char *symbol, bool with_parameters);
