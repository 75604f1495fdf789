/* Recognises x86 calls and prologues by their bytes. */
#include "stack-sampler/unwinding/machine-code.h"

#include <string.h>

#include "common/util/macros.h"

#define CALL_SIZE_MAX 7
#define DIRECT_CALL_SIZE 5
#define PROLOGUE_SIZE_MAX 256U
#define PATTERN_SIZE_MAX 8
#define REX_W 0x48

static int32_t int32_at(const uint8_t *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

/* The size of "call *operand", which begins with 0xFF and has a 2 in its ModRM byte. Else 0. */
static size_t indirect_call_size(const uint8_t *code, size_t room)
{
	unsigned int mode = code[1] >> 6, base = code[1] & 7;
	bool has_sib = mode != 3 && base == 4;

	if (code[0] != 0xFF || (code[1] >> 3 & 7) != 2 || (has_sib && room < 3))
		return 0;
	if (mode == 2 || (mode == 0 && (has_sib ? code[2] & 7 : base) == 5))
		return 6U + has_sib;
	return 2U + has_sib + (mode == 1);
}

bool follows_call(const struct elf_module *module, uint64_t address, uint64_t *ret_target)
{
	const uint8_t *code =
		elf_module_bytes(module, address - DIRECT_CALL_SIZE, DIRECT_CALL_SIZE);

	if (code && code[0] == 0xE8) {
		*ret_target = address + (uint64_t)int32_at(code + 1);
		if (elf_module_bytes(module, *ret_target, 1))
			return true;
	}
	*ret_target = 0;
	for (size_t size = 2; size <= CALL_SIZE_MAX; size++) {
		code = elf_module_bytes(module, address - size, size);
		if (code && indirect_call_size(code, size) == size)
			return true;
	}
	return false;
}

/* What an instruction takes from the stack pointer, if it is a "sub" or an "add" of -128. */
static int64_t stack_taken(const uint8_t *code)
{
	if (code[0] == 0x81 && code[1] == 0xEC)
		return int32_at(code + 2);
	if (code[0] == 0x83 && code[1] == 0xEC)
		return (int8_t)code[2];
	return code[0] == 0x83 && code[1] == 0xC4 && code[2] == 0x80 ? 128 : 0;
}

uint64_t locals_size(const struct elf_module *module, uint64_t start, uint64_t pc, bool is_32_bit)
{
	static const uint8_t loop_bound[] = { 0x4C, 0x8D, 0x9C, 0x24 }; /* lea -N(%rsp), %r11 */
	const int64_t page = 4096;
	size_t size = MIN(pc - start, PROLOGUE_SIZE_MAX);
	const uint8_t *code = elf_module_bytes(module, start, size + PATTERN_SIZE_MAX);
	int64_t total = 0, bound = 0;

	/* With -fstack-clash-protection, whole pages come first: one by one, or in a loop. */
	for (size_t i = 0; code && i < size; i++) {
		int64_t taken = is_32_bit          ? stack_taken(code + i)
				: code[i] == REX_W ? stack_taken(code + i + 1)
						   : 0;

		if (!is_32_bit && total == 0 &&
		    memcmp(code + i, loop_bound, sizeof(loop_bound)) == 0)
			bound = -(int64_t)int32_at(code + i + sizeof(loop_bound));
		if (taken <= 0)
			continue;
		total += taken == page && bound > total ? bound - total : taken;
		if (taken != page)
			break;
	}
	return (uint64_t)total;
}
