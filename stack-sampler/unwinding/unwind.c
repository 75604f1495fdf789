/* Walks a stack by unwind tables or frame pointers, and puts back calls that ended in a jump. */
#include "stack-sampler/unwinding/unwind.h"

#include "stack-sampler/unwinding/cfi.h"
#include "stack-sampler/unwinding/machine-code.h"

/* Between a function's locals and its frame pointer lie at most these saved registers. */
#define SAVED_WORDS_MAX 8
#define ALIGNMENT_SLACK 16
/* How far beyond its locals a frame pointer is looked for, as after alloca(). */
#define SEARCH_BYTES_MAX 65536

struct unwinder {
	struct address_space *space;
	const struct stack_sample *sample;
	struct register_names names;
	struct register_set frame;
	struct code_point *point; /* of the frame */
	struct call_stack *stack;
};

enum caller_match {
	MATCH_NONE,
	MATCH_SOME_CALL, /* through a pointer or the PLT, or of a function that jumped here */
	MATCH_EXACT,
};

/* How sure it is that the frame's function was called from just before this address. */
static enum caller_match match_caller(const struct unwinder *self, uint64_t return_address)
{
	const struct code_point *caller = address_space_find(self->space, return_address - 1);
	const struct code_point *callee = self->point;
	uint64_t target;

	if (!caller->elf)
		return caller->is_code ? MATCH_SOME_CALL : MATCH_NONE;
	if (!follows_call(caller->elf, caller->offset + 1, &target))
		return MATCH_NONE;
	if (caller->elf != callee->elf)
		return MATCH_SOME_CALL;
	if (target == callee->function_start)
		return MATCH_EXACT;
	/* A call that the function itself made earlier has left this behind. */
	return caller->function_start == callee->function_start ? MATCH_NONE : MATCH_SOME_CALL;
}

static enum step_result step_by_frame_pointer(const struct unwinder *self,
					      const struct register_set *frame,
					      struct register_set *ret)
{
	const struct register_names *names = &self->names;
	uint64_t bp = frame->values[names->bp];

	if (!(frame->known & BIT(names->bp)))
		return STEP_NEEDS_FRAME_POINTER;
	*ret = (struct register_set){ .known = BIT(names->sp) | BIT(names->bp) | BIT(names->pc) };
	ret->values[names->sp] = bp + 2 * names->word_size;
	/* Code with no tables need not keep a frame pointer either, so the result is checked. */
	return bp >= frame->values[names->sp] &&
			       sample_read(self->sample, bp, names->word_size,
					   &ret->values[names->bp]) &&
			       sample_read(self->sample, bp + names->word_size, names->word_size,
					   &ret->values[names->pc]) &&
			       match_caller(self, ret->values[names->pc]) != MATCH_NONE
		       ? STEP_DONE
		       : STEP_FAILED;
}

static enum step_result step_from(const struct unwinder *self, const struct register_set *frame,
				  struct register_set *ret)
{
	return self->point->rules
		       ? cfi_step(self->point->rules, self->sample, self->names, frame, ret)
		       : step_by_frame_pointer(self, frame, ret);
}

static bool try_frame_pointers(const struct unwinder *self, uint64_t from, uint64_t to,
			       enum caller_match least, struct register_set *ret)
{
	const struct register_names *names = &self->names;
	struct register_set guess = self->frame;

	guess.known |= BIT(names->bp);
	to = MIN(to, self->sample->base + self->sample->size);
	for (uint64_t bp = from; bp < to; bp += names->word_size) {
		guess.values[names->bp] = bp;
		if (step_from(self, &guess, ret) == STEP_DONE && ret->values[names->sp] > bp &&
		    match_caller(self, ret->values[names->pc]) >= least)
			return true;
	}
	return false;
}

/*
 * A blocked thread's frame pointer is unknown, unless a callee has saved it. So this tries each
 * value until one leads to a call of the function. Locals can hold the remains of earlier calls,
 * so it begins where the prologue says that they end.
 */
static bool search_frame_pointer(const struct unwinder *self, struct register_set *ret)
{
	const struct code_point *point = self->point;
	size_t word_size = self->names.word_size;
	uint64_t sp = self->frame.values[self->names.sp];
	uint64_t locals = point->elf ? locals_size(point->elf, point->function_start, point->offset,
						   word_size == 4)
				     : 0;
	uint64_t end = sp + locals - locals % word_size,
		 saved_end = end + SAVED_WORDS_MAX * word_size;

	return try_frame_pointers(self, MAX(end - ALIGNMENT_SLACK, sp), saved_end, MATCH_EXACT,
				  ret) ||
	       try_frame_pointers(self, end, saved_end, MATCH_SOME_CALL, ret) ||
	       try_frame_pointers(self, end, end + SEARCH_BYTES_MAX, MATCH_EXACT, ret) ||
	       try_frame_pointers(self, end, end + SEARCH_BYTES_MAX, MATCH_SOME_CALL, ret);
}

static void add_frames(struct unwinder *self, struct code_point *point)
{
	const struct code_frame *frames;
	size_t count = code_point_frames(self->space, point, &frames);

	for (size_t i = 0; i < count && self->stack->count < UNWOUND_FRAMES_MAX; i++)
		self->stack->frames[self->stack->count++] = frames[i];
}

/* If the caller called another function than the one that is running, that one jumped away. */
static void add_tail_call(struct unwinder *self, const struct code_point *caller)
{
	struct call_stack *stack = self->stack;
	const struct code_frame *callee = stack->count ? &stack->frames[stack->count - 1] : NULL,
				*frames;
	uint64_t base = caller->address - caller->offset, target, jump;
	struct code_point *entry;
	size_t count;

	if (!callee || !caller->elf || !follows_call(caller->elf, caller->offset + 1, &target) ||
	    !target || (caller->elf == self->point->elf && target == self->point->function_start) ||
	    !elf_module_symbol(caller->elf, target))
		return;
	entry = address_space_find(self->space, base + target);
	count = code_point_frames(self->space, entry, &frames);
	/* A function's cold part has an address of its own. */
	if (count == 0 || entry->function_start != target ||
	    is_same_function(&frames[count - 1], callee))
		return;
	jump = source_tail_call(elf_module_lines(caller->elf), target, callee->function);
	if (jump) {
		add_frames(self, address_space_find(self->space, base + jump));
	} else if (stack->count < UNWOUND_FRAMES_MAX) {
		stack->frames[stack->count] = frames[count - 1];
		stack->frames[stack->count++].line = 0;
	}
}

static bool is_signal_frame(const struct code_point *point)
{
	bool is_signal = false;

	return point->rules && dwarf_frame_info(point->rules, NULL, NULL, &is_signal) >= 0 &&
	       is_signal;
}

static bool step(struct unwinder *self)
{
	const struct register_names *names = &self->names;
	bool was_interrupted = is_signal_frame(self->point);
	struct register_set caller;
	enum step_result result = step_from(self, &self->frame, &caller);
	struct code_point *point;

	if (result == STEP_NEEDS_FRAME_POINTER ? !search_frame_pointer(self, &caller)
					       : result != STEP_DONE)
		return false;
	/* The byte before a return address is still part of the call. */
	point = address_space_find(self->space, caller.values[names->pc] - !was_interrupted);
	if (!point->is_code || caller.values[names->sp] < self->frame.values[names->sp])
		return false;
	if (!was_interrupted)
		add_tail_call(self, point);
	self->frame = caller;
	self->point = point;
	return true;
}

struct call_stack *unwind(struct address_space *space, const struct sampled_process *process,
			  const struct stack_sample *sample)
{
	struct unwinder self = { space, sample, register_names_of(process),
				 .frame = sample->registers };
	const struct kernel_entry *call = &sample->call;
	/* In a system call the thread stands just after the instruction, maybe past its function.
	 */
	bool is_after_call = call->type && call->number >= 0;

	self.stack = sample->bytes ? malloc(sizeof(*self.stack) +
					    UNWOUND_FRAMES_MAX * sizeof(*self.stack->frames))
				   : NULL;
	if (!self.stack)
		return NULL;
	self.stack->count = 0;
	self.point = address_space_find(space, self.frame.values[self.names.pc] - is_after_call);
	for (int depth = 0; depth < UNWOUND_FRAMES_MAX; depth++) {
		add_frames(&self, self.point);
		if (!self.point->is_code || !step(&self))
			break;
	}
	return realloc(self.stack,
		       sizeof(*self.stack) + self.stack->count * sizeof(*self.stack->frames))
		       ?: self.stack;
}
