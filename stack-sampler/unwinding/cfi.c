/*
 * Evaluates the rules that libdw has read. Its own unwinder cannot go on once a register is
 * missing, and /proc gives only two of a blocked thread's.
 */
#include "stack-sampler/unwinding/cfi.h"

#include <dwarf.h>

#define OPERANDS_MAX 16

struct evaluation {
	const struct stack_sample *sample;
	struct register_names names;
	const struct register_set *frame;
	uint64_t cfa; /* the caller's stack pointer */
	uint64_t operands[OPERANDS_MAX];
	size_t depth;
	bool is_value; /* the result is the value itself, and not its address */
	bool lacks_frame_pointer;
};

static bool push(struct evaluation *e, uint64_t value)
{
	if (e->depth == OPERANDS_MAX)
		return false;
	e->operands[e->depth++] = e->names.word_size == 4 ? (uint32_t)value : value;
	return true;
}

static bool push_register(struct evaluation *e, uint64_t number, uint64_t offset)
{
	if (number < REGISTERS && e->frame->known & BIT(number))
		return push(e, e->frame->values[number] + offset);
	e->lacks_frame_pointer |= number == e->names.bp;
	return false;
}

/* These are all that compilers and linkers put into call frame rules. */
static bool apply_binary(struct evaluation *e, uint8_t atom)
{
	uint64_t a, b;

	if (e->depth < 2)
		return false;
	b = e->operands[--e->depth];
	a = e->operands[--e->depth];
	switch (atom) {
	case DW_OP_plus:
		return push(e, a + b);
	case DW_OP_minus:
		return push(e, a - b);
	case DW_OP_mul:
		return push(e, a * b);
	case DW_OP_and:
		return push(e, a & b);
	case DW_OP_shl:
		return b < 64 && push(e, a << b);
	case DW_OP_ge:
		return push(e, a >= b);
	default:
		return false;
	}
}

static bool apply(struct evaluation *e, const Dwarf_Op *op)
{
	uint64_t value;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return push(e, op->atom - (uint64_t)DW_OP_lit0);
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return push_register(e, op->atom - (uint64_t)DW_OP_breg0, op->number);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return push(e, op->number);
	e->is_value = op->atom == DW_OP_stack_value || op->atom == DW_OP_regx;
	switch (op->atom) {
	case DW_OP_stack_value:
		return true;
	case DW_OP_regx:
		return push_register(e, op->number, 0);
	case DW_OP_bregx:
		return push_register(e, op->number, op->number2);
	case DW_OP_call_frame_cfa:
		return push(e, e->cfa);
	case DW_OP_plus_uconst:
		return push(e, op->number) && apply_binary(e, DW_OP_plus);
	case DW_OP_drop:
		return e->depth > 0 && e->depth--;
	case DW_OP_deref:
		return e->depth > 0 &&
		       sample_read(e->sample, e->operands[--e->depth], e->names.word_size,
				   &value) &&
		       push(e, value);
	default:
		return apply_binary(e, op->atom);
	}
}

static bool evaluate(struct evaluation *e, const Dwarf_Op *ops, size_t count, uint64_t *ret)
{
	e->depth = 0;
	e->is_value = false;
	for (size_t i = 0; i < count; i++)
		if (!apply(e, &ops[i]))
			return false;
	*ret = e->depth > 0 ? e->operands[e->depth - 1] : 0;
	return e->depth > 0;
}

/* Returns false if the register has no rule. It then keeps its value. */
static bool restore(struct evaluation *e, Dwarf_Frame *rules, unsigned int number,
		    struct register_set *caller)
{
	uint64_t *value = &caller->values[number];
	Dwarf_Op storage[3], *ops;
	size_t count;

	if (dwarf_frame_register(rules, (int)number, storage, &ops, &count) != 0 || count == 0)
		return false;
	if (evaluate(e, ops, count, value) &&
	    (e->is_value || sample_read(e->sample, *value, e->names.word_size, value)))
		caller->known |= BIT(number);
	else
		caller->known &= ~BIT(number);
	return true;
}

enum step_result cfi_step(Dwarf_Frame *rules, const struct stack_sample *sample,
			  struct register_names names, const struct register_set *frame,
			  struct register_set *ret_caller)
{
	struct evaluation e = { sample, names, .frame = frame };
	uint64_t cfa = 0;
	Dwarf_Op *ops;
	size_t count;

	*ret_caller = *frame;
	if (dwarf_frame_cfa(rules, &ops, &count) != 0 || !evaluate(&e, ops, count, &cfa))
		return e.lacks_frame_pointer ? STEP_NEEDS_FRAME_POINTER : STEP_FAILED;
	e.cfa = ret_caller->values[names.sp] = cfa;
	if (!restore(&e, rules, names.pc, ret_caller))
		return STEP_AT_ROOT;
	for (unsigned int number = 0; number < names.pc; number++)
		restore(&e, rules, number, ret_caller);
	return ret_caller->known & BIT(names.pc) && ret_caller->known & BIT(names.sp) ? STEP_DONE
										      : STEP_FAILED;
}
