/* The body of /metrics. docs/metrics.md lists what is in it. */
#pragma once

#include "daemon/store.h"

/*
 * Heap text, or NULL without memory. Unless `sees_all`, it has no series that singles out a user,
 * a program or a container.
 */
char *prometheus_text(const struct store *store, bool sees_all);
