#pragma once

#include "common/access.h"

/* Reads the bearer token, or logs why it cannot. The log never shows any of the file. */
int token_file_load(const char *path, char token[static TOKEN_LENGTH_MAX + 1]);
