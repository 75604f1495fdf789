/* One copy of a thread's registers and stack, and what the thread was waiting for at the time. */
#pragma once

#include <sys/user.h>

#include "common/protocol/shim.h"
#include "stack-sampler/sampling/system-calls.h"

/* Deeper frames are lost, and the stack then ends early. */
#define STACK_COPY_BYTES_MAX (512 << 10)
/* In all samples that wait to be unwound. */
#define SAMPLE_BYTES_MAX (128 << 20)

/* Registers go by their numbers in DWARF, which differ between the two architectures. */
#define REGISTERS 17

struct register_set {
	uint64_t values[REGISTERS];
	uint32_t known; /* a bit for each */
};

struct register_names {
	unsigned int sp, bp, pc;
	size_t word_size;
};

static inline struct register_names register_names_of(const struct sampled_process *process)
{
	return process->is_32_bit ? (struct register_names){ 4, 5, 8, 4 }
				  : (struct register_names){ 7, 6, 16, 8 };
}

#define SLEEP_UNTIL_DEADLINE UINT64_MAX

/* Starts zeroed. */
struct stack_sample {
	struct stack_sample *next;
	struct register_set registers;
	uint64_t base; /* the address of the copy */
	size_t size;
	uint8_t *bytes; /* NULL if the stack has not been copied */

	bool is_blocked, is_on_disk;
	struct kernel_entry call; /* with no type if it was in its own code */
	uint64_t sleep_ns;        /* what it asked for, or 0 */
	char *path;               /* or NULL */
	char descriptor[64];

	size_t region_count;
	struct open_region *regions;
};

void sample_free(struct stack_sample *sample);

/* These fill in the registers and copy the stack. On failure, errno is EPERM if reading is
 * forbidden. */
bool sample_blocked_thread(struct stack_sample *sample, const struct sampled_process *process,
			   const struct thread_position *position);
bool sample_stopped_thread(struct stack_sample *sample, const struct sampled_process *process,
			   const struct user_regs_struct *registers);

/* For a copy that turns out to have been made while the thread moved. */
void sample_drop_stack(struct stack_sample *sample);

/* Adds the thread's open regions, from the shim's table. */
void sample_add_regions(struct stack_sample *sample, const struct sampled_process *process,
			pid_t own_tid);

/* Whether both have the same stack pointer and program counter. */
bool samples_share_position(const struct stack_sample *a, const struct stack_sample *b,
			    const struct sampled_process *process);

/* Reads a word from the copy of the stack. */
bool sample_read(const struct stack_sample *sample, uint64_t address, size_t size, uint64_t *ret);
