/* Suspends the device when idle. As on amdgpu, reading its sensor wakes it and keeps it awake. */
#include "tests/test-gpu/power.h"

#include <linux/hwmon.h>
#include <linux/module.h>
#include <linux/pm_runtime.h>

#include "tests/test-gpu/uapi.h"

#define TEMPERATURE_MILLICELSIUS 45000

static unsigned int autosuspend_ms = 5000;
module_param(autosuspend_ms, uint, 0444);
MODULE_PARM_DESC(autosuspend_ms, "How long the device is idle before it suspends");

static atomic_t resume_count, sensor_read_count;

void power_put(struct device *dev)
{
	pm_runtime_mark_last_busy(dev);
	pm_runtime_put_autosuspend(dev);
}

static int on_suspend(struct device *dev)
{
	return 0;
}

static int on_resume(struct device *dev)
{
	atomic_inc(&resume_count);
	return 0;
}

const struct dev_pm_ops power_ops = { RUNTIME_PM_OPS(on_suspend, on_resume, NULL) };

static ssize_t resumes_show(struct device *dev, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%d\n", atomic_read(&resume_count));
}

static ssize_t sensor_reads_show(struct device *dev, struct device_attribute *attribute, char *text)
{
	return sysfs_emit(text, "%d\n", atomic_read(&sensor_read_count));
}

static ssize_t temp1_input_show(struct device *hwmon, struct device_attribute *attribute,
				char *text)
{
	pm_runtime_get_sync(hwmon->parent);
	atomic_inc(&sensor_read_count);
	power_put(hwmon->parent);
	return sysfs_emit(text, "%d\n", TEMPERATURE_MILLICELSIUS);
}

static DEVICE_ATTR_RO(resumes);
static DEVICE_ATTR_RO(sensor_reads);
static DEVICE_ATTR_RO(temp1_input);

static struct attribute *sensor_attrs[] = { &dev_attr_temp1_input.attr, NULL };
ATTRIBUTE_GROUPS(sensor);

static struct attribute *counts[] = { &dev_attr_resumes.attr, &dev_attr_sensor_reads.attr, NULL };
static const struct attribute_group count_group = { .attrs = counts };
const struct attribute_group *power_groups[] = { &count_group, NULL };

int power_init(struct device *dev)
{
	pm_runtime_set_active(dev);
	pm_runtime_set_autosuspend_delay(dev, autosuspend_ms);
	pm_runtime_use_autosuspend(dev);
	pm_runtime_mark_last_busy(dev);
	return devm_pm_runtime_enable(dev)
		       ?: PTR_ERR_OR_ZERO(devm_hwmon_device_register_with_groups(
				  dev, TEST_GPU_NAME, NULL, sensor_groups));
}
