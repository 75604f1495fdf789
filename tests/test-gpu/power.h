/* The test GPU's runtime power management, and its sensor. */
#pragma once

#include <linux/device.h>

extern const struct dev_pm_ops power_ops;
extern const struct attribute_group *power_groups[];

/* What it sets up ends with the device. */
int power_init(struct device *dev);

/* Undoes a pm_runtime_get, and starts the autosuspend delay again. */
void power_put(struct device *dev);
