/* What is known of the code at each address of a process. Only the thread for reports uses it. */
#pragma once

#include "client/symbols/elf-module.h"
#include "stack-sampler/sampling/process.h"
#include "stack-sampler/unwinding/code-frame.h"

#define INLINED_CALLS_MAX 32

struct address_space;

/* It stays valid until the next address_space_of(). */
struct code_point {
	uint64_t address;
	bool is_code;
	struct loaded_module *module;    /* NULL for JIT code */
	struct elf_module *elf;          /* NULL too if the module's file cannot be read */
	uint64_t offset, function_start; /* in the module */
	Dwarf_Frame *rules;              /* or NULL */
	/* See code_point_frames(). */
	struct code_frame *frames;
	size_t frame_count;
	bool has_frames;
};

/* The process keeps its space, with the symbols that have been read. NULL if memory runs out. */
struct address_space *address_space_of(struct sampled_process *process, struct memory_map *map);

/* Never NULL: an address that is no code gets a point that says so. */
struct code_point *address_space_find(struct address_space *space, uint64_t address);

/* The calls at a point, innermost first. The shim's have none. Returns how many there are. */
size_t code_point_frames(struct address_space *space, struct code_point *point,
			 const struct code_frame **ret);
