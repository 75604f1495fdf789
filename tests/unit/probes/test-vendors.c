/* Tests the names of the vendors' ioctls, and the search for their functions' returns. */
#include "bpf/vendors/returns.h"
#include "drm-probes/ioctl-names.h"
#include "drm-probes/vendor-nodes.h"
#include "tests/unit/support/unit.h"

#define CONTROL makedev(NVIDIA_MAJOR, 255)
#define UVM makedev(UVM_MAJOR, 0)
#define KFD makedev(KFD_MAJOR, 0)

/* The last name of a line in the list shows that none before it is missing. */
static void a_number_means_what_its_node_says(void **state)
{
	const struct {
		dev_t node;
		uint32_t number;
		const char *name;
	} cases[] = {
		{ CONTROL, 0x2A, "NV_ESC_RM_CONTROL" },
		{ makedev(NVIDIA_MAJOR, 3), 0x4E, "NV_ESC_RM_MAP_MEMORY" },
		{ CONTROL, 0x5F, "NV_ESC_RM_LOCKLESS_DIAGNOSTIC" },
		{ CONTROL, 218, "NV_ESC_WAIT_OPEN_COMPLETE" },
		{ CONTROL, 0, "NV_ESC_0x00" },
		{ makedev(NVIDIA_MAJOR, 254), 0, "NVKMS_IOCTL_CMD" },
		{ makedev(NVIDIA_MAJOR, 254), 0x2A, "NVKMS_IOCTL_0x2A" },
		{ UVM, 20, "UVM_GET_GPU_UUID_TABLE" },
		{ UVM, 31, "UVM_SET_RANGE_GROUP" },
		{ UVM, 47, "UVM_UNSET_ACCESSED_BY" },
		{ UVM, 64, "UVM_TOOLS_GET_PROCESSOR_UUID_TABLE" },
		{ UVM, 80, "UVM_DISCARD" },
		{ UVM, 2047, "UVM_IS_8_SUPPORTED" },
		{ UVM, 0x30000001, "UVM_INITIALIZE" },
		{ UVM, 0xF0, "UVM_0xF0" },
		{ KFD, 0x0C, "AMDKFD_IOC_WAIT_EVENTS" },
		{ KFD, 0x20, "AMDKFD_IOC_SVM" },
		{ KFD, 0x26, "AMDKFD_IOC_DBG_TRAP" },
		{ KFD, 0x81, "AMDKFD_IOC_IPC_EXPORT_HANDLE" },
		{ KFD, 0xF0, "AMDKFD_IOC_0xF0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_string_equal(vendor_ioctl_name(cases[i].node, cases[i].number),
				    cases[i].name);
	assert_string_equal(ioctl_name(NULL, 0xF0), "DRM_IOCTL_0xF0");
}

static void large_numbers_keep_their_names_up_to_a_limit(void **state)
{
	const char *first = vendor_ioctl_name(UVM, UINT32_MAX);

	for (uint32_t i = 1; i < LARGE_UNNAMED_IOCTLS_MAX; i++)
		assert_int_equal(strtoul(vendor_ioctl_name(UVM, 4096 + i) + 4, NULL, 16), 4096 + i);
	assert_string_equal(vendor_ioctl_name(UVM, 4096), "UVM_0xOTHER");
	assert_string_equal(first, "UVM_0xFFFFFFFF");
	assert_ptr_equal(vendor_ioctl_name(UVM, UINT32_MAX), first);
}

static void x86_returns_by_ret_or_a_jump_to_a_thunk(void **state)
{
	/* jmp 0xffffffff81000000; jmp to the next; ret; half of another jmp */
	static const uint8_t bytes[] = { 0xE9, 0xFB, 0xFF, 0xFF, 0xC0, 0xE9, 0,
					 0,    0,    0,    0xC3, 0xE9, 0 };
	static const uint64_t thunks[] = { 0xFFFFFFFF81000040, 0xFFFFFFFF81000000 };
	const struct function_code code = { 0xFFFFFFFFC0000000, bytes, sizeof(bytes), thunks, 2 };

	for (size_t at = 0; at <= sizeof(bytes); at++)
		assert_int_equal(is_x86_return(&code, at), at == 0 || at == 10);
}

static void arm64_returns_only_at_an_instruction(void **state)
{
	static const uint8_t bytes[] = {
		0, 0xC0, 0x03, 0x5F, 0xD6, 0, 0, 0, 0xC0, 0x03, 0x5F, 0xD6
	};
	const struct function_code code = { .bytes = bytes, .size = sizeof(bytes) };

	for (size_t at = 0; at <= sizeof(bytes); at++)
		assert_int_equal(is_arm64_return(&code, at), at == 8);
}

static void a_size_is_taken_only_from_the_start_of_a_function(void **state)
{
	assert_int_equal(function_size("kfd_ioctl+0x0/0x4e0 [amdgpu]"), 0x4E0);
	assert_int_equal(function_size("kfd_ioctl+0x10/0x4e0"), 0);
	assert_int_equal(function_size("0xffffffffc06d8070"), 0);
}

static void a_driver_is_known_by_its_character_device(void **state)
{
	put("proc/devices", "Character devices:\n226 drm\n243 nvidia-caps\n\nBlock devices:\n");
	assert_false(vendor_driver_is_loaded(&scratch));
	put("proc/devices", "Character devices:\n195 nvidia-frontend\n226 drm\n\nBlock devices:\n");
	assert_true(vendor_driver_is_loaded(&scratch));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_number_means_what_its_node_says),
		cmocka_unit_test(large_numbers_keep_their_names_up_to_a_limit),
		cmocka_unit_test(x86_returns_by_ret_or_a_jump_to_a_thunk),
		cmocka_unit_test(arm64_returns_only_at_an_instruction),
		cmocka_unit_test(a_size_is_taken_only_from_the_start_of_a_function),
		scratch_test(a_driver_is_known_by_its_character_device),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
