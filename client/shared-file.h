/* Bytes for another process to read, which reach no disk. */
#pragma once

#include <stddef.h>

/* A file in memory with those bytes, or a negative errno. */
int shared_file_new(const void *data, size_t size);
