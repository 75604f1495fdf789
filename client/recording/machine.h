/* Facts about this machine and its process tree, for a recording. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

/* Adds "os", "kernel" and "cpu", as far as they are known. */
void machine_describe(json_t *object);

/* False for a zombie too, unless some of its threads live on. */
bool process_is_running(pid_t pid);

bool process_is_named(pid_t pid, const char *name);

bool process_descends_from(pid_t pid, pid_t ancestor);
