/* Decodes just enough of an x86 instruction to reach its ModRM and SIB bytes. */
#include "stack-sampler/sampling/operand.h"

#include <string.h>

#define PREFIXES_MAX 14
#define REX_B 1
#define REX_X 2
#define NEEDS_SIB 4
#define NO_INDEX 4
#define NO_BASE 5

static int64_t displacement_at(const uint8_t *code, size_t size)
{
	int32_t wide;

	memcpy(&wide, code, sizeof(wide));
	return size == 4 ? wide : size == 1 ? (int8_t)code[0] : 0;
}

static uint64_t address_by_modrm(const uint8_t *code, unsigned int rex,
				 const struct user_regs_struct *r, bool is_32_bit)
{
	const uint64_t values[] = {
		r->rax, r->rcx, r->rdx, r->rbx, r->rsp, r->rbp, r->rsi, r->rdi,
		r->r8,  r->r9,  r->r10, r->r11, r->r12, r->r13, r->r14, r->r15
	};
	unsigned int mode = code[0] >> 6, base = code[0] & 7;
	bool has_sib = base == NEEDS_SIB;
	uint64_t address = 0;

	code++;
	if (has_sib) {
		unsigned int index = (*code >> 3 & 7) | (rex & REX_X ? 8 : 0);

		address = index == NO_INDEX ? 0 : values[index] << (*code >> 6);
		base = *code++ & 7;
	}
	if (mode == 0 && base == NO_BASE)
		return address + (has_sib || is_32_bit ? 0 : r->rip) +
		       (uint64_t)displacement_at(code, 4);
	return address + values[base | (rex & REX_B ? 8 : 0)] +
	       (uint64_t)displacement_at(code, mode == 2 ? 4 : mode);
}

/* Pushes, pops, jumps, calls and returns, and moves or arithmetic with an immediate. */
static bool lacks_modrm(uint8_t opcode)
{
	return (opcode < 0x40 && (opcode & 7) >= 4) || (opcode >= 0x40 && opcode < 0x60) ||
	       (opcode >= 0x70 && opcode < 0x80) || (opcode >= 0x90 && opcode < 0xC0) ||
	       (opcode >= 0xE0 && opcode < 0xF6) || opcode == 0x68 || opcode == 0x6A ||
	       opcode == 0xC2 || opcode == 0xC3 || opcode == 0xC9;
}

size_t memory_operands(const uint8_t code[static INSTRUCTION_SIZE_MAX],
		       const struct user_regs_struct *registers, bool is_32_bit,
		       uint64_t ret[static 2])
{
	static const uint8_t prefixes[] = { 0x26, 0x2E, 0x36, 0x3E, 0x64, 0x65,
					    0x66, 0x67, 0xF0, 0xF2, 0xF3 };
	unsigned int rex = 0;

	for (int i = 0; i < PREFIXES_MAX && memchr(prefixes, *code, sizeof(prefixes)); i++)
		code++;
	if (!is_32_bit && (*code & 0xF0) == 0x40)
		rex = *code++;
	/* The string instructions: movs, cmps, stos, lods and scas. */
	if (*code >= 0xA4 && *code <= 0xAF && (*code & 0xFE) != 0xA8) {
		ret[0] = *code <= 0xA7 || (*code & 0xFE) == 0xAC ? registers->rsi : registers->rdi;
		ret[1] = registers->rdi;
		return *code <= 0xA7 ? 2 : 1;
	}
	if (*code == 0xC5) { /* VEX, with two bytes */
		code += 3;
	} else if (*code == 0xC4 ||
		   *code == 0x62) { /* VEX with three, and EVEX, invert these bits */
		rex = is_32_bit ? 0 : ~(unsigned int)code[1] >> 5 & (REX_X | REX_B);
		code += *code == 0xC4 ? 4 : 5;
	} else if (*code == 0x0F) {
		code += code[1] == 0x38 || code[1] == 0x3A ? 3 : 2;
	} else if (lacks_modrm(*code++)) {
		return 0;
	}
	if (*code >> 6 == 3)
		return 0;
	ret[0] = address_by_modrm(code, rex, registers, is_32_bit);
	ret[0] = is_32_bit ? (uint32_t)ret[0] : ret[0];
	return 1;
}
