/* Questions to the dynamic loader, asked so that the shim's own symbols do not get in the way. */
#pragma once

#include <stdbool.h>

typedef void *dlsym_fn(void *handle, const char *name);

/* The dlsym that the program would have called: libc's, or another preloaded library's. */
dlsym_fn *loader_next_dlsym(void);

/* What the code at `caller` would have found under a name if the shim were not loaded. */
void *loader_find_behind(const char *name, const void *caller);

/* Like that, but it also looks in libraries opened privately, and keeps the result loaded. */
void *loader_find_anywhere(const char *name, const void *caller);

bool loader_is_shim(const void *address);
