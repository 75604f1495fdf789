/* Finds the source of an address in a module's DWARF: its line, and the calls inlined there. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct address_range {
	uint64_t start, end;
};

/* For arrays whose items begin with a range. The search needs them sorted by this comparison. */
int address_range_compare(const void *left, const void *right);
void *address_range_find(const void *items, size_t count, size_t item_size, uint64_t address);

/* Starts zeroed, which stands for a module with no DWARF. */
struct source_lines {
	uint64_t bias;
	struct unit_range *ranges;
	size_t range_count;
	struct compile_unit *units;
};

void source_lines_init(struct source_lines *lines, Dwarf *dwarf, uint64_t bias);
void source_lines_done(struct source_lines *lines);

/* Returns the file as the compiler was given it, or NULL. */
const char *source_line_at(struct source_lines *lines, uint64_t address, int *ret_line);

struct call_location {
	char *function, *path; /* the caller frees both, and either may be NULL */
	int line;
};

/* The inlined calls at the address, innermost first, and last the function that they are in. */
size_t source_locations_at(struct source_lines *lines, uint64_t address, struct call_location *ret,
			   size_t max);

/*
 * The address of the jump with which the function at `start` ended in the one named `callee`. If
 * that cannot be told, 0.
 */
uint64_t source_tail_call(struct source_lines *lines, uint64_t start, const char *callee);
