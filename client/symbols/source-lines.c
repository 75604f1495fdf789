/* Indexes compile units and their functions by address, and follows inlined calls. */
#include "client/symbols/source-lines.h"

#include <dwarf.h>
#include <string.h>

#include "client/symbols/demangle.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define NESTING_MAX 128
#define NAME_SIZE 512

struct function_range {
	struct address_range range;
	Dwarf_Die die;
};

struct compile_unit {
	struct compile_unit *next;
	Dwarf_Die die;
	struct function_range *functions; /* read when they are first needed */
	size_t function_count, function_capacity;
	bool has_read_functions;
};

struct unit_range {
	struct address_range range;
	struct compile_unit *unit;
};

/* The linker moves the ranges of code that it has dropped to address 0. */
#define FOR_EACH_RANGE(range, die) \
	for (Dwarf_Addr base_, at_ = 0; \
	     (ptrdiff_t)(at_ = (Dwarf_Addr)dwarf_ranges(die, (ptrdiff_t)at_, &base_, \
							&(range).start, &(range).end)) > 0;) \
		if ((range).start > 0 && (range).start < (range).end)

#define FOR_EACH_CHILD(child, parent) \
	for (int last_ = dwarf_child(parent, &(child)); last_ == 0; \
	     last_ = dwarf_siblingof(&(child), &(child)))

int address_range_compare(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return (a->start > b->start) - (a->start < b->start);
}

void *address_range_find(const void *items, size_t count, size_t item_size, uint64_t address)
{
	struct address_range *found = NULL;

	for (size_t low = 0, high = items ? count : 0; low < high;) {
		size_t middle = (low + high) / 2;
		struct address_range *range = (void *)((char *)items + middle * item_size);

		if (range->start <= address) {
			found = range;
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return found && address < found->end ? found : NULL;
}

/* libdw's own search needs .debug_aranges, which clang does not write. */
void source_lines_init(struct source_lines *lines, Dwarf *dwarf, uint64_t bias)
{
	struct address_range range;
	size_t capacity = 0;
	Dwarf_Die die;

	*lines = (struct source_lines){ .bias = bias };
	for (Dwarf_CU *at = NULL;
	     dwarf && dwarf_get_units(dwarf, at, &at, NULL, NULL, &die, NULL) == 0;) {
		struct compile_unit *unit = malloc(sizeof(*unit));

		if (!unit)
			break;
		*unit = (struct compile_unit){ lines->units, .die = die };
		lines->units = unit;
		FOR_EACH_RANGE(range, &die) {
			if (ARRAY_GROW(lines->ranges, capacity, lines->range_count + 1) == 0)
				lines->ranges[lines->range_count++] =
					(struct unit_range){ range, unit };
		}
	}
	if (lines->ranges)
		qsort(lines->ranges, lines->range_count, sizeof(*lines->ranges),
		      address_range_compare);
}

void source_lines_done(struct source_lines *lines)
{
	for (struct compile_unit *unit = lines->units, *next; unit; unit = next) {
		next = unit->next;
		free(unit->functions);
		free(unit);
	}
	free(lines->ranges);
}

static struct compile_unit *unit_at(const struct source_lines *lines, Dwarf_Addr address)
{
	const struct unit_range *found =
		address_range_find(lines->ranges, lines->range_count, sizeof(*found), address);

	return found ? found->unit : NULL;
}

const char *source_line_at(struct source_lines *lines, uint64_t address, int *ret_line)
{
	struct compile_unit *unit = unit_at(lines, address - lines->bias);
	Dwarf_Line *line = unit ? dwarf_getsrc_die(&unit->die, address - lines->bias) : NULL;

	return line && dwarf_lineno(line, ret_line) == 0 ? dwarf_linesrc(line, NULL, NULL) : NULL;
}

/* A lambda's code lies inside the entry of a function that does not hold its addresses. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_functions(struct compile_unit *unit, Dwarf_Die *parent, int depth)
{
	struct address_range range;
	Dwarf_Die die;

	FOR_EACH_CHILD(die, parent) {
		if (dwarf_tag(&die) == DW_TAG_subprogram) {
			FOR_EACH_RANGE(range, &die) {
				if (ARRAY_GROW(unit->functions, unit->function_capacity,
					       unit->function_count + 1) == 0)
					unit->functions[unit->function_count++] =
						(struct function_range){ range, die };
			}
		}
		if (depth < NESTING_MAX && dwarf_tag(&die) != DW_TAG_inlined_subroutine)
			add_functions(unit, &die, depth + 1);
	}
}

static Dwarf_Die *function_at(struct compile_unit *unit, Dwarf_Addr address)
{
	struct function_range *found;
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	if (!unit->has_read_functions) {
		/* With -gsplit-dwarf, the functions are in a file of their own. */
		dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
		add_functions(unit, type == DW_UT_skeleton && split.addr ? &split : &unit->die, 0);
		if (unit->functions)
			qsort(unit->functions, unit->function_count, sizeof(*found),
			      address_range_compare);
		unit->has_read_functions = true;
	}
	found = address_range_find(unit->functions, unit->function_count, sizeof(*found), address);
	return found ? &found->die : NULL;
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	return dwarf_formstring(dwarf_attr_integrate(die, name, &(Dwarf_Attribute){ 0 }));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Word number = 0;

	dwarf_formudata(dwarf_attr(die, name, &(Dwarf_Attribute){ 0 }), &number);
	return number;
}

static bool follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute reference;

	return dwarf_attr(die, name, &reference) && dwarf_formref_die(&reference, die);
}

/* For a function with internal linkage, gcc gives only the last part of the name. */
static char *qualified_name(Dwarf_Die declaration)
{
	_cleanup_free_ Dwarf_Die *scopes = NULL;
	char name[NAME_SIZE] = "";
	int count;

	for (int i = 0; i < NESTING_MAX && (follow(&declaration, DW_AT_abstract_origin) ||
					    follow(&declaration, DW_AT_specification));)
		i++;
	if (!text_of(&declaration, DW_AT_name))
		return NULL;
	count = dwarf_getscopes_die(&declaration, &scopes);
	for (int i = count - 2; i > 0; i--) {
		const char *part = text_of(&scopes[i], DW_AT_name);
		int tag = dwarf_tag(&scopes[i]);

		if (part || tag == DW_TAG_structure_type || tag == DW_TAG_class_type)
			text_append(name, sizeof(name), "::", part ? part : "{lambda}");
	}
	text_append(name, sizeof(name), "::", text_of(&declaration, DW_AT_name));
	return strdup(name);
}

static char *name_of(Dwarf_Die *function)
{
	const char *symbol =
		text_of(function, DW_AT_linkage_name) ?: text_of(function, DW_AT_MIPS_linkage_name);

	return symbol ? readable_name(symbol, false) : qualified_name(*function);
}

static char *path_of(struct compile_unit *unit, const char *file)
{
	const char *directory = text_of(&unit->die, DW_AT_comp_dir);
	char *path;

	if (!file)
		return NULL;
	if (file[0] == '/' || !directory || text_after(file, directory))
		return strdup(file);
	return asprintf(&path, "%s/%s", directory, file) < 0 ? NULL : path;
}

static const char *caller_file(Dwarf_Die *inlined)
{
	Dwarf_Files *files;
	Dwarf_Die unit;

	return dwarf_getsrcfiles(dwarf_diecu(inlined, &unit, NULL, NULL), &files, NULL) == 0
		       ? dwarf_filesrc(files, number_of(inlined, DW_AT_call_file), NULL, NULL)
		       : NULL;
}

static bool is_scope(Dwarf_Die *die)
{
	return dwarf_tag(die) == DW_TAG_inlined_subroutine ||
	       dwarf_tag(die) == DW_TAG_lexical_block;
}

static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address)
{
	Dwarf_Die die;

	FOR_EACH_CHILD(die, scope) {
		if (is_scope(&die) && dwarf_haspc(&die, address) > 0) {
			*scope = die;
			return true;
		}
	}
	return false;
}

size_t source_locations_at(struct source_lines *lines, uint64_t address, struct call_location *ret,
			   size_t max)
{
	Dwarf_Addr own = address - lines->bias;
	struct compile_unit *unit = unit_at(lines, own);
	Dwarf_Die *function = unit ? function_at(unit, own) : NULL, calls[NESTING_MAX], scope;
	int line = 0;
	const char *file = source_line_at(lines, address, &line);
	size_t depth = 0, count = 0;

	if (!unit)
		return 0;
	if (function)
		for (scope = *function; depth < NESTING_MAX && enter_scope(&scope, own);)
			if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
				calls[depth++] = scope;
	while (depth-- > 0) {
		if (depth + 1 < max)
			ret[count++] = (struct call_location){ name_of(&calls[depth]),
							       path_of(unit, file), line };
		file = caller_file(&calls[depth]);
		line = (int)number_of(&calls[depth], DW_AT_call_line);
	}
	ret[count++] = (struct call_location){ function ? name_of(function) : NULL,
					       path_of(unit, file), line };
	return count;
}

struct tail_calls {
	const char *callee;
	Dwarf_Addr last, last_to_callee;
	size_t count, count_to_callee;
};

static void add_tail_call(struct tail_calls *calls, Dwarf_Die site)
{
	_cleanup_free_ char *name = NULL;
	Dwarf_Attribute value;

	if (dwarf_formaddr(dwarf_attr(&site, DW_AT_call_pc, &value), &calls->last) < 0) {
		/* These hold the address after the jump. */
		if (dwarf_formaddr(dwarf_attr(&site, DW_AT_call_return_pc, &value), &calls->last) <
			    0 &&
		    dwarf_lowpc(&site, &calls->last) < 0)
			return;
		calls->last--;
	}
	calls->count++;
	if (follow(&site, DW_AT_call_origin) || follow(&site, DW_AT_abstract_origin))
		name = name_of(&site);
	if (name && calls->callee && strcmp(name, calls->callee) == 0) {
		calls->last_to_callee = calls->last;
		calls->count_to_callee++;
	}
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void add_tail_calls(struct tail_calls *calls, Dwarf_Die *scope, int depth)
{
	Dwarf_Die die;

	FOR_EACH_CHILD(die, scope) {
		if (dwarf_hasattr(&die, DW_AT_call_tail_call) ||
		    dwarf_hasattr(&die, DW_AT_GNU_tail_call))
			add_tail_call(calls, die);
		else if (is_scope(&die) && depth < NESTING_MAX)
			add_tail_calls(calls, &die, depth + 1);
	}
}

uint64_t source_tail_call(struct source_lines *lines, uint64_t start, const char *callee)
{
	struct compile_unit *unit = unit_at(lines, start - lines->bias);
	Dwarf_Die *function = unit ? function_at(unit, start - lines->bias) : NULL;
	struct tail_calls calls = { .callee = callee };

	if (function)
		add_tail_calls(&calls, function, 0);
	if (calls.count_to_callee == 1)
		return calls.last_to_callee + lines->bias;
	return calls.count == 1 ? calls.last + lines->bias : 0;
}
