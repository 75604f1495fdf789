/*
 * A program or a library: its symbols, code and unwind tables. Addresses are the file's own, as
 * addr2line takes them. Whatever is returned lives as long as the module.
 */
#pragma once

#include "client/symbols/source-lines.h"

struct elf_module;

/* The program names the path, so a device or a pipe is not even opened. Returns -1 for those. */
int open_plain_file(const char *path);

/*
 * Takes over `fd`, which may be negative. Debug files are looked for beside `path` and in
 * /usr/lib/debug. With `may_download`, the servers in DEBUGINFOD_URLS are asked too.
 */
struct elf_module *elf_module_open(int fd, const char *path, bool may_download);
void elf_module_free(struct elf_module *module);

/* The address at which a byte of the file is loaded, or else its offset. */
uint64_t elf_module_address(const struct elf_module *module, uint64_t file_offset);

/* NULL unless the file has that many bytes there. */
const uint8_t *elf_module_bytes(const struct elf_module *module, uint64_t address, size_t size);

/* The mangled name of the function that holds the address, or NULL. */
const char *elf_module_symbol(struct elf_module *module, uint64_t address);

/* Where that function starts, which is known without symbols too. Else the address itself. */
uint64_t elf_module_function_start(struct elf_module *module, uint64_t address);

/* How to find the caller of the code at the address, or NULL. The caller frees it. */
Dwarf_Frame *elf_module_unwind_rules(struct elf_module *module, uint64_t address);

struct source_lines *elf_module_lines(struct elf_module *module);
