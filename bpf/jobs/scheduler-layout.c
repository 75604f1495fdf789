/* Reads the offsets of the GPU scheduler's fields from BTF. */
#include "bpf/jobs/scheduler-layout.h"

#include <bpf/btf.h>
#include <limits.h>
#include <malloc.h>
#include <string.h>

#include "common/util/macros.h"

static int find_field(const struct btf *btf, const char *type_name, const char *name, __u32 *ret)
{
	int id = btf__find_by_name_kind(btf, type_name, BTF_KIND_STRUCT);
	const struct btf_type *type = id < 0 ? NULL : btf__type_by_id(btf, (__u32)id);

	if (!type)
		return -ENOENT;
	for (__u32 i = 0; i < btf_vlen(type); i++) {
		if (strcmp(btf__name_by_offset(btf, btf_members(type)[i].name_off), name) == 0) {
			*ret = btf_member_bit_offset(type, i) / CHAR_BIT;
			return 0;
		}
	}
	return -EPROTO;
}

static int find_fields(const struct btf *btf, __u32 ret[static SCHEDULER_FIELDS])
{
	static const struct {
		const char *type, *name;
	} fields[] = {
		[FIELD_JOB_SCHEDULER] = { "drm_sched_job", "sched" },
		[FIELD_JOB_FENCE] = { "drm_sched_job", "s_fence" },
		[FIELD_FENCE_SCHEDULED] = { "drm_sched_fence", "scheduled" },
		[FIELD_FENCE_FINISHED] = { "drm_sched_fence", "finished" },
		[FIELD_SCHEDULER_NAME] = { "drm_gpu_scheduler", "name" },
		[FIELD_SCHEDULER_DEVICE] = { "drm_gpu_scheduler", "dev" },
	};
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields) && r == 0; i++)
		r = find_field(btf, fields[i].type, fields[i].name, &ret[i]);
	return r;
}

int scheduler_layout_read(__u32 ret[static SCHEDULER_FIELDS])
{
	struct btf *kernel = btf__load_vmlinux_btf();
	struct btf *module = kernel ? btf__load_module_btf(SCHEDULER_MODULE, kernel) : NULL;
	/* With no such module, the scheduler may be built into the kernel. */
	int r = kernel ? find_fields(module ? module : kernel, ret) : -ENOENT;

	btf__free(module);
	btf__free(kernel);
	/* The kernel's BTF is megabytes that malloc would keep. */
	malloc_trim(0);
	return r;
}
