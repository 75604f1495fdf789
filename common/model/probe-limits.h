/* Constants that the eBPF programs share with user space, so this file has no includes. */
#pragma once

#define DRM_MAJOR 226
#define ACCEL_MAJOR 261
#define NVIDIA_MAJOR 195
/* These drivers' majors vary. gpad gives their nodes fixed ones, which no real device can have. */
#define UVM_MAJOR 4094
#define KFD_MAJOR 4095
/* In the kernel's own dev_t. */
#define KERNEL_MINOR_BITS 20
#define KERNEL_MINOR_MASK ((1U << KERNEL_MINOR_BITS) - 1)

/* Bucket 0 holds calls under 1 µs, bucket n those under 2^n µs, and the last all the rest. */
#define LATENCY_BUCKETS 24

/* Room for the name of a GPU's ring. */
#define RING_NAME_SIZE 32

/* The most threads of one process for which the probes note a wait for a stalled thread. */
#define DRAWING_THREADS_MAX 4
