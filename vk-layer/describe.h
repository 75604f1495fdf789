/* Asks a device what it is, and which GPU is behind it. */
#pragma once

#include "vk-layer/handles.h"

/* Returns its renderer's number. */
uint32_t describe_device(const struct device *device);
