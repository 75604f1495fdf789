/* The little that unwinding needs to read from x86 code: calls, and the size of a frame. */
#pragma once

#include "client/symbols/elf-module.h"

/* Whether a call ends just before the address. `ret_target` is its target, or 0 if it is indirect.
 */
bool follows_call(const struct elf_module *module, uint64_t address, uint64_t *ret_target);

/* The bytes that a function's prologue takes for its locals. It may take more later. */
uint64_t locals_size(const struct elf_module *module, uint64_t start, uint64_t pc, bool is_32_bit);
