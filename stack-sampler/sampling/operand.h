/* Finds the address that an x86 instruction accesses, which /proc does not give for a page fault.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

/* Room for the longest instruction, even after a run of prefixes. */
#define INSTRUCTION_SIZE_MAX 32

/*
 * Returns how many addresses there are, source first. One can be off by a few hundred bytes, which
 * is near enough to find its mapping. Only instructions that access memory are told apart.
 */
size_t memory_operands(const uint8_t code[static INSTRUCTION_SIZE_MAX],
		       const struct user_regs_struct *registers, bool is_32_bit,
		       uint64_t ret[static 2]);
