/* Reads an ELF file and its separate debug file with libdw, and indexes its symbols. */
#include "client/symbols/elf-module.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/util/macros.h"

#define SEGMENTS_MAX 32

struct function_symbol {
	struct address_range range;
	const char *name;
};

struct elf_module {
	Dwfl *session;
	Dwfl_Module *module;
	const uint8_t *image;
	GElf_Phdr segments[SEGMENTS_MAX], frame_index;
	size_t segment_count;
	/* These are read when they are first needed. */
	struct function_symbol *symbols;
	size_t symbol_count;
	struct source_lines lines;
	bool has_read_symbols, has_read_lines;
};

int open_plain_file(const char *path)
{
	_cleanup_close_ int found = open(path, O_PATH | O_CLOEXEC);
	char again[48];
	struct stat st;

	if (found < 0 || fstat(found, &st) < 0 || !S_ISREG(st.st_mode))
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", found);
	return open(again, O_RDONLY | O_CLOEXEC);
}

static void read_segments(struct elf_module *self, Elf *elf)
{
	size_t size = 0, count = 0;
	GElf_Phdr header;

	self->image = (const uint8_t *)elf_rawfile(elf, &size);
	elf_getphdrnum(elf, &count);
	for (size_t i = 0; self->image && i < count && gelf_getphdr(elf, (int)i, &header); i++) {
		if (header.p_offset > size || header.p_filesz > size - header.p_offset)
			continue;
		if (header.p_type == PT_GNU_EH_FRAME)
			self->frame_index = header;
		if (header.p_type == PT_LOAD && self->segment_count < SEGMENTS_MAX)
			self->segments[self->segment_count++] = header;
	}
}

/* The second also follows .gnu_debuglink, but then asks debuginfod if that is set up. */
static const Dwfl_Callbacks local_files = { .find_debuginfo = dwfl_build_id_find_debuginfo };
static const Dwfl_Callbacks all_files = { .find_debuginfo = dwfl_standard_find_debuginfo };

struct elf_module *elf_module_open(int fd, const char *path, bool may_download)
{
	struct elf_module *self = fd >= 0 ? calloc(1, sizeof(*self)) : NULL;
	bool is_local = !may_download && getenv("DEBUGINFOD_URLS");
	_cleanup_close_ int file = fd;
	GElf_Addr bias;

	if (!self)
		return NULL;
	self->session = dwfl_begin(is_local ? &local_files : &all_files);
	self->module =
		self->session ? dwfl_report_elf(self->session, path, path, fd, 0, true) : NULL;
	if (!self->module) {
		elf_module_free(self);
		return NULL;
	}
	take_fd(&file);
	dwfl_report_end(self->session, NULL, NULL);
	read_segments(self, dwfl_module_getelf(self->module, &bias));
	return self;
}

void elf_module_free(struct elf_module *module)
{
	if (!module)
		return;
	source_lines_done(&module->lines);
	dwfl_end(module->session);
	free(module->symbols);
	free(module);
}

uint64_t elf_module_address(const struct elf_module *module, uint64_t file_offset)
{
	for (const GElf_Phdr *s = module->segments; s < module->segments + module->segment_count;
	     s++)
		if (file_offset - s->p_offset < s->p_filesz)
			return file_offset - s->p_offset + s->p_vaddr;
	return file_offset;
}

const uint8_t *elf_module_bytes(const struct elf_module *module, uint64_t address, size_t size)
{
	for (const GElf_Phdr *s = module->segments; s < module->segments + module->segment_count;
	     s++)
		if (size <= s->p_filesz && address - s->p_vaddr <= s->p_filesz - size)
			return module->image + s->p_offset + (address - s->p_vaddr);
	return NULL;
}

/* Of several names for one function the public one comes last, where a search finds it. */
static int by_address(const void *left, const void *right)
{
	const struct function_symbol *a = left, *b = right;
	int order = address_range_compare(a, b);

	if (!order)
		order = (int)strspn(b->name, "_") - (int)strspn(a->name, "_");
	return order ? order : (int)strcspn(b->name, "@") - (int)strcspn(a->name, "@");
}

/* libdw's own search reads every symbol each time, and settles for any that comes before. */
static void read_symbols(struct elf_module *self)
{
	int count = dwfl_module_getsymtab(self->module);

	self->has_read_symbols = true;
	self->symbols = count > 0 ? calloc((size_t)count, sizeof(*self->symbols)) : NULL;
	if (!self->symbols)
		return;
	for (int i = 0; i < count; i++) {
		GElf_Addr start;
		GElf_Sym symbol;
		const char *name =
			dwfl_module_getsym_info(self->module, i, &symbol, &start, NULL, NULL, NULL);

		if (name && *name && symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
		    GELF_ST_TYPE(symbol.st_info) == STT_FUNC)
			self->symbols[self->symbol_count++] =
				(struct function_symbol){ { start, start + symbol.st_size }, name };
	}
	qsort(self->symbols, self->symbol_count, sizeof(*self->symbols), by_address);
}

static const struct function_symbol *find_symbol(struct elf_module *self, uint64_t address)
{
	if (!self->has_read_symbols)
		read_symbols(self);
	return address_range_find(self->symbols, self->symbol_count, sizeof(*self->symbols),
				  address);
}

const char *elf_module_symbol(struct elf_module *module, uint64_t address)
{
	const struct function_symbol *symbol = find_symbol(module, address);

	return symbol ? symbol->name : NULL;
}

static int32_t int32_at(const uint8_t *bytes)
{
	int32_t value;

	memcpy(&value, bytes, sizeof(value));
	return value;
}

/* .eh_frame_hdr lists the start of every function. All linkers write it in this one encoding. */
static uint64_t start_by_frame_index(const struct elf_module *self, uint64_t address)
{
	static const uint8_t head[] = { 1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
					DW_EH_PE_datarel | DW_EH_PE_sdata4 };
	const size_t head_size = 12, entry_size = 8;
	const GElf_Phdr *index = &self->frame_index;
	uint64_t found = address;
	const uint8_t *bytes;

	if (index->p_filesz < head_size)
		return address;
	bytes = self->image + index->p_offset;
	if (memcmp(bytes, head, sizeof(head)) != 0)
		return address;
	for (size_t low = 0, high = MIN((uint32_t)int32_at(bytes + 8),
					(index->p_filesz - head_size) / entry_size);
	     low < high;) {
		size_t middle = (low + high) / 2;
		uint64_t start = index->p_vaddr +
				 (uint64_t)int32_at(bytes + head_size + middle * entry_size);

		if (start <= address) {
			found = start;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found;
}

uint64_t elf_module_function_start(struct elf_module *module, uint64_t address)
{
	const struct function_symbol *symbol = find_symbol(module, address);

	return symbol ? symbol->range.start : start_by_frame_index(module, address);
}

Dwarf_Frame *elf_module_unwind_rules(struct elf_module *module, uint64_t address)
{
	Dwarf_Frame *rules;
	Dwarf_Addr bias;
	Dwarf_CFI *table = dwfl_module_eh_cfi(module->module, &bias);

	if (table && dwarf_cfi_addrframe(table, address - bias, &rules) == 0)
		return rules;
	table = dwfl_module_dwarf_cfi(module->module, &bias);
	return table && dwarf_cfi_addrframe(table, address - bias, &rules) == 0 ? rules : NULL;
}

struct source_lines *elf_module_lines(struct elf_module *module)
{
	Dwarf_Addr bias = 0;

	if (!module->has_read_lines) {
		Dwarf *dwarf = dwfl_module_getdwarf(module->module, &bias);

		source_lines_init(&module->lines, dwarf, bias);
	}
	module->has_read_lines = true;
	return &module->lines;
}
