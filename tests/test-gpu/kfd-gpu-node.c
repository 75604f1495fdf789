/* Newer kernels open /dev/kfd only if amdgpu has a GPU. This tells the loaded amdgpu that it has
 * one. */
#include <linux/kprobes.h>
#include <linux/module.h>

static int count_one(struct kretprobe_instance *instance, struct pt_regs *registers)
{
	regs_set_return_value(registers, 1);
	return 0;
}

static struct kretprobe probe = {
	.kp.symbol_name = "amdgpu:kfd_gpu_node_num",
	.handler = count_one,
};
static bool is_registered;

/* Older kernels have no such function, and need no help. */
static int __init gpu_node_init(void)
{
	is_registered = register_kretprobe(&probe) == 0;
	return 0;
}

static void __exit gpu_node_exit(void)
{
	if (is_registered)
		unregister_kretprobe(&probe);
}

module_init(gpu_node_init);
module_exit(gpu_node_exit);
MODULE_DESCRIPTION("Lets /dev/kfd open in gpad's tests");
MODULE_LICENSE("Dual MIT/GPL");
