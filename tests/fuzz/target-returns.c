/* Fuzzes the search for return instructions in a kernel function. */
#include <string.h>

#include "bpf/vendors/returns.h"
#include "tests/fuzz/fuzz.h"

void fuzz_returns(char *input, size_t size)
{
	static const uint64_t address = UINT64_MAX - 7;
	/* The copy has the exact size, so that the sanitizer catches any overread. */
	_cleanup_free_ uint8_t *bytes = malloc(MAX(size, 1));
	const struct function_code code = { address, bytes, size, &address, 1 };

	check(bytes);
	memcpy(bytes, input, size);
	check(function_size(input) == 0 || strstr(input, "/0x"));
	for (size_t at = 0; at <= size; at++) {
		/* The only thunk is at the function's start, so a jump to it goes backwards. */
		check(!is_x86_return(&code, at) || bytes[at] == 0xC3 ||
		      (bytes[at] == 0xE9 && bytes[at + 4] == 0xFF));
		check(is_arm64_return(&code, at) ==
		      (at % 4 == 0 && at + 4 <= size &&
		       memcmp(bytes + at, "\xC0\x03\x5F\xD6", 4) == 0));
	}
}
