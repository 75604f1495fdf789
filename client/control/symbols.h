/* Resolves addresses in a program's code, from its files' symbols and debugging information. */
#pragma once

#include <jansson.h>
#include <sys/types.h>

#define SYMBOL_FILES_MAX 128

/* Starts zeroed, but for the pid. */
struct symbols {
	pid_t pid; /* through whose root the files are looked for first, or 0 */
	size_t count;
	struct symbol_file {
		char *path;
		struct elf_module *module; /* NULL if it cannot be read */
	} files[SYMBOL_FILES_MAX];
	json_t *known; /* a cache, by object and address */
};

/* Adds "function", "file" and "line" to a return address that has "object" and "address". */
void symbols_describe(struct symbols *symbols, json_t *place);
void symbols_done(struct symbols *symbols);
