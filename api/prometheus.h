#pragma once

#include "daemon/store.h"

char *prometheus_text(const struct store *store, bool sees_all);
