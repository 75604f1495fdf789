/* What every ioctl of the stand-ins for NVIDIA's modules does. */
#pragma once

#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/uaccess.h>

/* Sleeps for the microseconds in the u64 that the argument points to, or until a signal. */
static inline long stall(unsigned int command, unsigned long argument)
{
	ktime_t length;
	u64 length_us;

	/* isatty() and its kin pass whatever is on their stack. */
	if (_IOC_TYPE(command) == 'T')
		return -EINVAL;
	if (!argument)
		return 0;
	if (get_user(length_us, (u64 __user *)argument))
		return -EFAULT;
	if (!length_us)
		return 0;
	length = ns_to_ktime(length_us * NSEC_PER_USEC);
	set_current_state(TASK_INTERRUPTIBLE);
	return schedule_hrtimeout(&length, HRTIMER_MODE_REL);
}
