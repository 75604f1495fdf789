/* A stand-in for the module behind /dev/nvidiactl and /dev/nvidia0, with its names and numbers. */
#include <linux/fs.h>
#include <linux/module.h>

#include "tests/test-gpu/nvidia/stall.h"

#define NVIDIA_MAJOR 195
#define GPU_MINOR_COUNT 248
#define CONTROL_MINOR 255
#define NV_ESC_IOCTL_XFER_CMD 211

/* The argument of NV_ESC_IOCTL_XFER_CMD, which stands for another command. */
struct transfer {
	u32 number, size;
	u64 argument;
};

static int nvidia_open(struct inode *inode, struct file *file)
{
	return iminor(inode) == 0 || iminor(inode) == CONTROL_MINOR ? 0 : -ENODEV;
}

static int nvidia_close(struct inode *inode, struct file *file)
{
	return 0;
}

/* Programs give the type 'F', but the real one too goes by the number and the size. */
static long nvidia_unlocked_ioctl(struct file *file, unsigned int command, unsigned long argument)
{
	struct transfer transfer;

	if (_IOC_NR(command) != NV_ESC_IOCTL_XFER_CMD)
		return stall(command, argument);
	if (_IOC_SIZE(command) != sizeof(transfer))
		return -EINVAL;
	if (copy_from_user(&transfer, (void __user *)argument, sizeof(transfer)))
		return -EFAULT;
	return stall(command, transfer.argument);
}

static const struct file_operations nvidia_fops = {
	.owner = THIS_MODULE,
	.open = nvidia_open,
	.release = nvidia_close,
	.unlocked_ioctl = nvidia_unlocked_ioctl,
	.compat_ioctl = nvidia_unlocked_ioctl,
};

/* The real module puts no device into sysfs either: a program makes its nodes. */
static int __init nvidia_init(void)
{
	int r = __register_chrdev(NVIDIA_MAJOR, 0, GPU_MINOR_COUNT, "nvidia", &nvidia_fops);

	if (r)
		return r;
	r = __register_chrdev(NVIDIA_MAJOR, CONTROL_MINOR, 1, "nvidiactl", &nvidia_fops);
	if (r)
		__unregister_chrdev(NVIDIA_MAJOR, 0, GPU_MINOR_COUNT, "nvidia");
	return r;
}

static void __exit nvidia_exit(void)
{
	__unregister_chrdev(NVIDIA_MAJOR, CONTROL_MINOR, 1, "nvidiactl");
	__unregister_chrdev(NVIDIA_MAJOR, 0, GPU_MINOR_COUNT, "nvidia");
}

module_init(nvidia_init);
module_exit(nvidia_exit);
MODULE_DESCRIPTION("A stand-in for NVIDIA's driver in gpad's tests");
MODULE_LICENSE("Dual MIT/GPL");
