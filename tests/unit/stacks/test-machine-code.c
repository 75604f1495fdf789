/* The sampler's reading of x86 code, against what the assembler has made of known instructions. */
#include <dlfcn.h>
#include <string.h>

#include "stack-sampler/sampling/operand.h"
#include "stack-sampler/unwinding/machine-code.h"
#include "tests/unit/support/unit.h"

/* The address of the text's first byte, in this program's code. It is never run. */
#define CODE(text) \
	({ \
		const uint8_t *at_; \
		__asm__(".pushsection .text.samples, \"ax\"\n1: " text "\n.fill 48, 1, 0x90\n" \
			".popsection\nlea 1b(%%rip), %0" \
			: "=r"(at_)); \
		at_; \
	})

/* The same, with bytes before it that are no call. */
#define AFTER(text) (CODE(".fill 8, 1, 0x90\n" text) + 8)

static const struct user_regs_struct registers = {
	.rax = 0x1000,
	.rcx = 0x20,
	.rbx = 0x300000,
	.rsp = 0x7000,
	.rbp = 0x8000,
	.rsi = 0x9000,
	.rdi = 0xA000,
	.r12 = 0x40,
	.r13 = 0xD0000,
	.rip = 0x500000,
};

static struct elf_module *self;
static uintptr_t base;

static int open_self(void **state)
{
	Dl_info info;

	dladdr((void *)open_self, &info);
	base = (uintptr_t)info.dli_fbase;
	self = elf_module_open(open_plain_file("/proc/self/exe"), "self", false);
	return self ? 0 : -1;
}

static int close_self(void **state)
{
	elf_module_free(self);
	return 0;
}

static void an_operands_address_is_found(void **state)
{
	const struct {
		const uint8_t *code;
		uint64_t address;
	} cases[] = {
		{ CODE("movzbl (%%rax), %%edx"), 0x1000 },
		{ CODE("add 8(%%rbx,%%rcx,4), %%edx"), 0x300000 + 8 + 4 * 0x20 },
		{ CODE("movb $1, -4(%%r13,%%r12)"), 0xD0000 - 4 + 0x40 },
		{ CODE("lock xadd %%rax, 0x12345(%%rbp)"), 0x8000 + 0x12345 },
		{ CODE("mov 16(%%rsp), %%rax"), 0x7010 },
		{ CODE("mov 0x100(%%rip), %%rax"), 0x500100 },
		{ CODE("movdqu (%%rsi), %%xmm0"), 0x9000 },
		{ CODE("pshufb (%%rbx), %%xmm0"), 0x300000 },
		{ CODE("vmovdqu 32(%%rsi), %%ymm0"), 0x9020 },
		{ CODE("vmovdqu (%%r13,%%r12,2), %%ymm0"), 0xD0080 },
		{ CODE("vmovdqu64 (%%r13), %%zmm16"), 0xD0000 },
		{ CODE("rep movsb"), 0x9000 },
		{ CODE("rep stosq"), 0xA000 },
		{ CODE("push %%rbp"), 0 },
		{ CODE("mov %%rax, %%rbx"), 0 },
		{ CODE("add $1000, %%eax"), 0 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t found[2] = { 0 };

		assert_int_equal(memory_operands(cases[i].code, &registers, false, found) > 0,
				 cases[i].address != 0);
		assert_int_equal(found[0], cases[i].address);
	}
}

static void no_bytes_lead_the_decoder_out_of_its_buffer(void **state)
{
	static const uint8_t likely[] = { 0x66, 0xF3, 0x48, 0x62, 0xC4, 0x0F, 0x38, 0x84, 0x25 };

	for (int round = 0; round < 20000; round++) {
		_cleanup_free_ uint8_t *code = malloc(INSTRUCTION_SIZE_MAX);
		uint64_t found[2];

		for (size_t i = 0; i < INSTRUCTION_SIZE_MAX; i++)
			code[i] = i < (size_t)round % 20 ? 0x66
				  : random_below(2)      ? likely[random_below(sizeof(likely))]
							 : (uint8_t)random_below(256);
		assert_in_range(memory_operands(code, &registers, round % 2, found), 0, 2);
	}
}

static void a_return_address_is_known_by_its_call(void **state)
{
	const struct {
		const uint8_t *call;
		size_t size;
		bool is_call;
	} cases[] = {
		{ AFTER("call *%%rax"), 2, true },        { AFTER("call *%%r11"), 3, true },
		{ AFTER("call *16(%%rax)"), 3, true },    { AFTER("call *0x400(%%rsp)"), 7, true },
		{ AFTER("call *0x100(%%rip)"), 6, true }, { AFTER("jmp *%%rax"), 2, false },
		{ AFTER("mov $1, %%eax"), 5, false },
	};
	const uint8_t *direct = AFTER("call 1b");
	uint64_t target;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_int_equal(follows_call(self, (uintptr_t)cases[i].call + cases[i].size - base,
					      &target),
				 cases[i].is_call);
		assert_int_equal(target, 0);
	}
	assert_true(follows_call(self, (uintptr_t)direct + 5 - base, &target));
	assert_int_equal(target, (uintptr_t)direct - 8 - base);
}

#define PROLOGUE "endbr64; push %%rbp; mov %%rsp, %%rbp; push %%rbx; "
#define PROBE "sub $4096, %%rsp; orq $0, (%%rsp); "

static void a_prologue_gives_the_size_of_its_locals(void **state)
{
	const struct {
		const uint8_t *code;
		uint64_t size;
	} cases[] = {
		{ CODE(PROLOGUE), 0 },
		{ CODE(PROLOGUE "mov %%rdi, %%rbx; sub $24, %%rsp; sub $8, %%rsp"), 24 },
		{ CODE(PROLOGUE "add $-128, %%rsp"), 128 },
		{ CODE(PROLOGUE "sub $70000, %%rsp"), 70000 },
		{ CODE(PROLOGUE PROBE PROBE "sub $40, %%rsp"), 8232 },
		{ CODE(PROLOGUE "lea -65536(%%rsp), %%r11; 3: " PROBE
				"cmp %%r11, %%rsp; jne 3b; sub $24, %%rsp"),
		  65560 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t start = (uintptr_t)cases[i].code - base;

		assert_int_equal(locals_size(self, start, start + 48, false), cases[i].size);
	}
}

static void an_address_has_its_function_and_line(void **state)
{
	uint64_t address = (uintptr_t)close_self - base;
	struct call_location where = { 0 };

	assert_string_equal(elf_module_symbol(self, address + 1), "close_self");
	assert_int_equal(elf_module_function_start(self, address + 1), address);
	/* Code that belongs to no function must not get the name of the one before it. */
	assert_null(elf_module_symbol(self, (uintptr_t)CODE("nop") - base));
	assert_int_equal(source_locations_at(elf_module_lines(self), address, &where, 1), 1);
	assert_string_equal(strrchr(where.path, '/'), strrchr(__FILE__, '/'));
	assert_in_range(where.line, 30, __LINE__);
	free(where.function);
	free(where.path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_operands_address_is_found),
		cmocka_unit_test(no_bytes_lead_the_decoder_out_of_its_buffer),
		cmocka_unit_test(a_return_address_is_known_by_its_call),
		cmocka_unit_test(a_prologue_gives_the_size_of_its_locals),
		cmocka_unit_test(an_address_has_its_function_and_line),
	};

	return cmocka_run_group_tests(tests, open_self, close_self);
}
