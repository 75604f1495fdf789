/* The shape of a latency histogram. No includes, because the kernel programs use it too. */
#pragma once

/* Bucket 0 holds calls under 1 µs, bucket n those under 2^n µs, and the last all the rest. */
#define LATENCY_BUCKETS 24
