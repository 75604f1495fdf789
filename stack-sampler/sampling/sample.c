/* Copies a thread's registers, stack and open regions out of its process. */
#include "stack-sampler/sampling/sample.h"

#include <string.h>

/* A function may keep data this far below the stack pointer. */
#define RED_ZONE_SIZE 128
#define PAGE_SIZE_MIN 4096
/* For a stack that is newer than the map. */
#define UNKNOWN_STACK_SIZE 32768

static atomic_size_t bytes_held;

void sample_drop_stack(struct stack_sample *sample)
{
	bytes_held -= sample->size;
	sample->size = 0;
	free(take_ptr(sample->bytes));
}

void sample_free(struct stack_sample *sample)
{
	sample_drop_stack(sample);
	free(sample->path);
	free(sample->regions);
	free(sample);
}

/* The copy ends with the stack's mapping: reading on could page in a file or a GPU's buffer. */
static bool copy_stack(struct stack_sample *sample, const struct sampled_process *process)
{
	static uint8_t scratch[STACK_COPY_BYTES_MAX];
	uint64_t sp = sample->registers.values[register_names_of(process).sp];
	uint64_t end = memory_map_stack_end(process->map, sp) ?: sp + UNKNOWN_STACK_SIZE;
	size_t size;

	errno = 0;
	sample->base = sp - MIN(RED_ZONE_SIZE, sp % PAGE_SIZE_MIN);
	size = process_peek(process, sample->base, scratch,
			    MIN(end - sample->base, sizeof(scratch)));
	if (size == 0 || bytes_held + size > SAMPLE_BYTES_MAX || !(sample->bytes = malloc(size)))
		return false;
	memcpy(sample->bytes, scratch, size);
	bytes_held += sample->size = size;
	return true;
}

bool sample_blocked_thread(struct stack_sample *sample, const struct sampled_process *process,
			   const struct thread_position *position)
{
	struct register_names names = register_names_of(process);

	sample->registers.values[names.sp] = position->sp;
	sample->registers.values[names.pc] = position->pc;
	sample->registers.known = BIT(names.sp) | BIT(names.pc);
	return copy_stack(sample, process);
}

bool sample_stopped_thread(struct stack_sample *sample, const struct sampled_process *process,
			   const struct user_regs_struct *r)
{
	const struct register_set of_64 = { { r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
					      r->rbp, r->rsp, r->r8, r->r9, r->r10, r->r11, r->r12,
					      r->r13, r->r14, r->r15, r->rip },
					    BIT(17) - 1 };
	const struct register_set of_32 = { { r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp,
					      r->rsi, r->rdi, r->rip },
					    BIT(9) - 1 };

	sample->registers = process->is_32_bit ? of_32 : of_64;
	return copy_stack(sample, process);
}

void sample_add_regions(struct stack_sample *sample, const struct sampled_process *process,
			pid_t own_tid)
{
	static struct region_thread table[REGION_THREADS_MAX];
	const struct region_thread *entry = table;
	uint32_t count = 0;

	if (!process->region_threads ||
	    process_peek(process, process->region_threads, table, sizeof(table)) != sizeof(table))
		return;
	while (entry < table + REGION_THREADS_MAX && entry->tid != (uint32_t)own_tid)
		entry++;
	if (entry < table + REGION_THREADS_MAX)
		process_peek(process, entry->count_address, &count, sizeof(count));
	if (count == 0 || count > REGION_DEPTH_MAX ||
	    !(sample->regions = calloc(count, sizeof(*sample->regions))))
		return;
	sample->region_count = process_peek(process, entry->regions_address, sample->regions,
					    count * sizeof(*sample->regions)) /
			       sizeof(*sample->regions);
	for (size_t i = 0; i < sample->region_count; i++)
		sample->regions[i].name[REGION_NAME_SIZE - 1] = '\0';
}

bool samples_share_position(const struct stack_sample *a, const struct stack_sample *b,
			    const struct sampled_process *process)
{
	struct register_names names = register_names_of(process);

	return a->registers.values[names.sp] == b->registers.values[names.sp] &&
	       a->registers.values[names.pc] == b->registers.values[names.pc];
}

bool sample_read(const struct stack_sample *sample, uint64_t address, size_t size, uint64_t *ret)
{
	if (size > sample->size || address - sample->base > sample->size - size)
		return false;
	*ret = 0;
	memcpy(ret, sample->bytes + (address - sample->base), size);
	return true;
}
