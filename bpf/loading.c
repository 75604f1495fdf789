/* Helps the loaders: converts the kernel's records, and says why eBPF cannot be used. */
#include "bpf/loading.h"

#include <bpf/bpf.h>

#include "common/util/clock.h"
#include "common/util/text.h"

uint32_t own_pid_namespace(const struct rootfs *root)
{
	return (uint32_t)rootfs_inode(root, "proc/self/ns/pid");
}

struct process_info process_of(uint32_t pid, uint64_t start_boottime_ns,
			       const struct ioctl_caller *caller)
{
	struct process_info process = {
		.id = { (pid_t)pid, start_boottime_ns / ns_per_tick() },
		.uid = caller->uid,
	};

	text_copy(process.name, sizeof(process.name), caller->name);
	return process;
}

int walk_map(const struct bpf_map *map, map_entry_fn *visit, void *userdata)
{
	size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);
	_cleanup_free_ char *keys = malloc(BATCH_ENTRIES * key_size);
	_cleanup_free_ char *values = malloc(BATCH_ENTRIES * value_size);
	int fd = bpf_map__fd(map), r = 0;
	__u32 bucket = 0;

	if (!keys || !values)
		return -ENOMEM;
	/* A batch is made of whole hash buckets, so deleting on the way skips nothing. */
	for (void *from = NULL; r == 0; from = &bucket) {
		__u32 count = BATCH_ENTRIES;

		r = bpf_map_lookup_batch(fd, from, &bucket, keys, values, &count, NULL);
		if (r < 0 && r != -ENOENT)
			return r;
		for (__u32 i = 0; i < count; i++)
			if (!visit(keys + i * key_size, values + i * value_size, userdata))
				bpf_map_delete_elem(fd, keys + i * key_size);
	}
	return 0;
}

uint64_t skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

int open_iterator(const struct bpf_program *program, union bpf_iter_link_info *target)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .iter_info = target,
		    .iter_info_len = sizeof(*target));
	_cleanup_close_ int link =
		bpf_link_create(bpf_program__fd(program), 0, BPF_TRACE_ITER, &options);

	return link < 0 ? -1 : bpf_iter_create(link);
}

FILE *open_records(const struct bpf_program *program, union bpf_iter_link_info *target)
{
	_cleanup_close_ int fd = open_iterator(program, target);
	FILE *records = fd < 0 ? NULL : fdopen(fd, "r");

	if (records)
		take_fd(&fd);
	return records;
}

/* The kernel gives up a read after a million objects without output, and must be asked again. */
bool read_record(FILE *records, void *ret, size_t size)
{
	while (fread(ret, size, 1, records) != 1) {
		if (!ferror(records) || errno != EAGAIN)
			return false;
		clearerr(records);
	}
	return true;
}

/* Every probe reads kernel memory, so this loads the smallest program that does. */
static int try_reading_kernel(void)
{
	static const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_X, .dst_reg = BPF_REG_1, .src_reg = BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, .dst_reg = BPF_REG_1, .imm = -8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_2, .imm = 8 },
		{ BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_3, .imm = 0 },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_probe_read_kernel },
		{ BPF_JMP | BPF_EXIT, .imm = 0 },
	};
	_cleanup_close_ int fd = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "Dual MIT/GPL",
					       code, ARRAY_SIZE(code), NULL);

	return MIN(fd, 0);
}

const char *bpf_unsupported_reason(const struct rootfs *root)
{
	int r = try_reading_kernel();

	if ((r == -EPERM || r == -EACCES) && geteuid() != 0)
		return "needs CAP_BPF and CAP_SYS_ADMIN: run the service or use sudo";
	if (r == -EPERM || r == -EACCES)
		return "needs CAP_BPF and CAP_SYS_ADMIN, which root lacks or may not use here: run "
		       "outside the container or sandbox";
	if (r == -ENOSYS)
		return "the kernel has no eBPF: use one built with CONFIG_BPF_SYSCALL";
	if (!rootfs_inode(root, "sys/kernel/btf/vmlinux"))
		return "the kernel has no BTF: use one built with CONFIG_DEBUG_INFO_BTF";
	/* Lockdown hides the helper from the verifier, which then calls the program invalid. */
	if (r == -EINVAL && libbpf_probe_bpf_prog_type(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL) == 1)
		return "the kernel's lockdown is at 'confidentiality', where no probe may read its "
		       "memory: boot with lockdown=integrity";
	if (r == -EINVAL)
		return "the kernel has no eBPF tracing: use one built with CONFIG_BPF_EVENTS";
	return NULL;
}

bool may_probe_modules(void)
{
	__u32 id;

	return bpf_btf_get_next_id(0, &id) != -EPERM;
}
