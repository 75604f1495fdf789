/* The test GPU's ioctls, for the module and for the test programs. */
#pragma once

#include <linux/ioctl.h>
#include <linux/types.h>

#define TEST_GPU_NAME "test_gpu"
/* How many of a file's latest submissions can be waited for. */
#define TEST_GPU_WAITABLE_JOBS 1024
/* The display's width and height. */
#define TEST_GPU_DISPLAY_SIZE 64

enum test_gpu_ring {
	/* As on amdgpu, all files share a scheduler, and the hardware takes two jobs at a time. */
	TEST_GPU_GFX,
	TEST_GPU_COPY,
	/* As on xe, each file has a scheduler. The files' oldest jobs share the engine equally. */
	TEST_GPU_FIRMWARE,
	TEST_GPU_RING_COUNT,
};

#define TEST_GPU_RING_NAMES \
	{ \
		"gfx", "copy", "firmware" \
	}

#define TEST_GPU_IN_FENCE (1u << 0)
#define TEST_GPU_OUT_FENCE (1u << 1)
/* The job runs until the scheduler's timeout resets the ring. */
#define TEST_GPU_HANG (1u << 2)

struct test_gpu_submit {
	__u32 ring;
	__u32 flags;
	__u32 length_us;
	/* The job waits for one of this length, which amdgpu_bo_move() queues on the copy ring. */
	__u32 eviction_us;
	/* Queues so many more of the same. The fences and the id are those of the last. */
	__u32 repeats;
	/* Both are sync_file descriptors. */
	__s32 in_fence;
	__s32 ret_fence;
	/* It counts the file's submissions from 1. */
	__u32 ret_id;
};

/* Fails with ETIME for a job that was reset. */
struct test_gpu_wait {
	/* With 0, the file's last job. */
	__u64 id;
	/* When its fence signalled, by CLOCK_MONOTONIC. */
	__u64 ret_end_ns;
};

/* Makes a sync_file whose fence is no job's. */
struct test_gpu_timed_fence {
	__u32 delay_us;
	__s32 ret_fence;
};

/* DRM's type, and its first three numbers for drivers. */
#define DRM_IOCTL_TEST_GPU_SUBMIT _IOWR('d', 0x40, struct test_gpu_submit)
#define DRM_IOCTL_TEST_GPU_WAIT _IOWR('d', 0x41, struct test_gpu_wait)
#define DRM_IOCTL_TEST_GPU_TIMED_FENCE _IOWR('d', 0x42, struct test_gpu_timed_fence)
