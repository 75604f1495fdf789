/* Finds the fields that the job probes read, in the running kernel's BTF. */
#pragma once

#include "bpf/jobs/records.h"

#define SCHEDULER_MODULE "gpu_sched"

/* -ENOENT: the scheduler has no BTF. -EPROTO: its structs lack a field. It needs no privileges. */
int scheduler_layout_read(__u32 ret[static SCHEDULER_FIELDS]);
