/* A stand-in for the module behind /dev/nvidia-uvm, whose commands are plain numbers. */
#include <linux/fs.h>
#include <linux/module.h>

#include "tests/test-gpu/nvidia/stall.h"

#define NAME "nvidia-uvm"

static int major;

static int uvm_open_entry(struct inode *inode, struct file *file)
{
	return 0;
}

static __attribute__((noipa)) long uvm_unlocked_ioctl(struct file *file, unsigned int command,
						      unsigned long argument)
{
	return stall(command, argument);
}

static long uvm_unlocked_ioctl_entry(struct file *file, unsigned int command,
				     unsigned long argument)
{
	long r = uvm_unlocked_ioctl(file, command, argument);

	/* The real one has more to do here, so the call is no tail call. */
	barrier();
	return r;
}

static const struct file_operations uvm_fops = {
	.owner = THIS_MODULE,
	.open = uvm_open_entry,
	.unlocked_ioctl = uvm_unlocked_ioctl_entry,
	.compat_ioctl = uvm_unlocked_ioctl_entry,
};

static int __init uvm_init(void)
{
	major = __register_chrdev(0, 0, 1, NAME, &uvm_fops);
	return min(major, 0);
}

static void __exit uvm_exit(void)
{
	__unregister_chrdev(major, 0, 1, NAME);
}

module_init(uvm_init);
module_exit(uvm_exit);
MODULE_DESCRIPTION("A stand-in for NVIDIA's unified memory driver in gpad's tests");
MODULE_LICENSE("Dual MIT/GPL");
