/* Has the shim finish a blocking transfer that a stop has cut short. */
#pragma once

#include <sys/user.h>

#include "common/protocol/transfer-rest.h"
#include "stack-sampler/sampling/system-calls.h"

/* Whether an interruption can be why the call has moved only `done` bytes. */
bool transfer_is_cut_short(const struct sampled_process *process, const struct kernel_entry *call,
			   uint64_t done, struct transfer_rest *ret);

/* Puts the rest on the thread's stack, and changes the registers so that they lead to the shim. */
bool transfer_hand_over(const struct sampled_process *process, struct transfer_rest *rest,
			struct user_regs_struct *registers);
