/* Opens a process's modules when their code is first seen, and caches what each address is. */
#include "stack-sampler/unwinding/address-space.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <search.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include "client/symbols/demangle.h"
#include "common/util/text.h"
#include "stack-sampler/unwinding/origin.h"
#include "stack-sampler/unwinding/perf-map.h"

/* Beyond this the cache starts anew, between two reports. */
#define CACHED_POINTS_MAX 16384

struct loaded_module {
	struct loaded_module *next;
	char *path;
	uint64_t inode;
	enum code_origin origin;
	struct elf_module *elf;
};

struct address_space {
	const struct sampled_process *process;
	struct memory_map *map;
	struct loaded_module *modules;
	void *points; /* a tree */
	size_t point_count;
	struct perf_map jit;
	bool has_jit_points, has_renewed_jit;
};

static void point_free(void *item)
{
	struct code_point *point = item;

	for (size_t i = 0; i < point->frame_count; i++) {
		free(point->frames[i].function);
		free(point->frames[i].path);
	}
	free(point->frames);
	free(point->rules);
	free(point);
}

static void drop_points(struct address_space *space)
{
	tdestroy(take_ptr(space->points), point_free);
	space->point_count = 0;
	space->has_jit_points = false;
}

static void space_free(void *item)
{
	struct address_space *space = item;

	drop_points(space);
	for (struct loaded_module *module = space->modules, *next; module; module = next) {
		next = module->next;
		elf_module_free(module->elf);
		free(module->path);
		free(module);
	}
	perf_map_done(&space->jit);
	memory_map_unref(space->map);
	free(space);
}

static bool keeps_code(const struct memory_map *before, const struct memory_map *now)
{
	for (size_t i = 0; before && before != now && i < before->count; i++) {
		const struct memory_mapping *old = &before->mappings[i];
		const struct memory_mapping *new = memory_map_find(now, old->range.start);

		if (old->is_executable && old->inode &&
		    (!new || new->inode != old->inode || new->range.start != old->range.start))
			return false;
	}
	return true;
}

struct address_space *address_space_of(struct sampled_process *process, struct memory_map *map)
{
	struct address_space *space = process->symbols ?: calloc(1, sizeof(*space));

	if (!space)
		return NULL;
	process->symbols = space;
	process->free_symbols = space_free;
	space->process = process;
	if (space->has_jit_points || space->point_count > CACHED_POINTS_MAX ||
	    !keeps_code(space->map, map))
		drop_points(space);
	memory_map_ref(map);
	memory_map_unref(space->map);
	space->map = map;
	space->has_renewed_jit = false;
	return space;
}

/* A file that has been built anew since it was mapped would give wrong names, so it gets none. */
static int open_mapped_file(const struct sampled_process *process,
			    const struct memory_mapping *mapping)
{
	char rooted[PATH_MAX + 48], executable[48];
	const char *const paths[] = { rooted, executable, mapping->path };
	struct statfs system;

	if (strcmp(mapping->path, "[vdso]") == 0)
		return fcntl(process->vdso, F_DUPFD_CLOEXEC, 0);
	snprintf(rooted, sizeof(rooted), "/proc/self/fd/%d/root%s", process->directory.fd,
		 mapping->path);
	snprintf(executable, sizeof(executable), "/proc/self/fd/%d/exe", process->directory.fd);
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		_cleanup_close_ int fd = open_plain_file(paths[i]);
		struct stat st;

		if (fd >= 0 && fstat(fd, &st) == 0 && st.st_ino == mapping->inode)
			return take_fd(&fd);
	}
	/* On overlayfs, older kernels give the file another inode number than its mapping. */
	return !mapping->is_deleted && statfs(rooted, &system) == 0 &&
			       system.f_type == OVERLAYFS_SUPER_MAGIC
		       ? open_plain_file(rooted)
		       : -1;
}

static struct loaded_module *module_of(struct address_space *space,
				       const struct memory_mapping *mapping)
{
	struct loaded_module *module = space->modules;

	while (module &&
	       (module->inode != mapping->inode || strcmp(module->path, mapping->path) != 0))
		module = module->next;
	if (module || !(module = calloc(1, sizeof(*module))))
		return module;
	if (!(module->path = strdup(mapping->path))) {
		free(module);
		return NULL;
	}
	module->next = space->modules;
	module->inode = mapping->inode;
	module->origin = module_origin(module->path, space->process->executable);
	/* A driver's debug file can take minutes to fetch, and holds no line of the program's. */
	module->elf = elf_module_open(open_mapped_file(space->process, mapping), module->path,
				      module->origin != CODE_SYSTEM);
	return space->modules = module;
}

static int by_address(const void *left, const void *right)
{
	const struct code_point *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

static bool is_module(const struct memory_mapping *mapping)
{
	return strcmp(mapping->path, "[vdso]") == 0 ||
	       (mapping->path[0] == '/' && !text_matches(mapping->path, "/@(memfd:*|dev/zero)"));
}

static void locate(struct address_space *space, struct code_point *point,
		   const struct memory_mapping *mapping)
{
	point->module = is_module(mapping) ? module_of(space, mapping) : NULL;
	space->has_jit_points |= !point->module;
	point->offset = point->function_start =
		point->address - mapping->range.start + mapping->offset;
	point->elf = point->module ? point->module->elf : NULL;
	if (!point->elf)
		return;
	point->offset = elf_module_address(point->elf, point->offset);
	point->function_start = elf_module_function_start(point->elf, point->offset);
	point->rules = elf_module_unwind_rules(point->elf, point->offset);
}

struct code_point *address_space_find(struct address_space *space, uint64_t address)
{
	static struct code_frame unknown_frame = { .origin = CODE_SYSTEM };
	static struct code_point unknown = { .frames = &unknown_frame,
					     .frame_count = 1,
					     .has_frames = true };
	const struct memory_mapping *mapping = memory_map_find(space->map, address);
	struct code_point key = { .address = address, .is_code = true }, *point, **found;

	if (!mapping || !mapping->is_executable)
		return &unknown;
	found = tfind(&key, &space->points, by_address);
	if (found)
		return *found;
	point = malloc(sizeof(*point));
	if (point)
		*point = key;
	if (!point || !tsearch(point, &space->points, by_address)) {
		free(point);
		return &unknown;
	}
	space->point_count++;
	locate(space, point, mapping);
	return point;
}

static struct code_frame jit_frame(struct address_space *space, uint64_t address)
{
	const struct jit_function *function;

	if (!space->has_renewed_jit)
		perf_map_renew(&space->jit, space->process);
	space->has_renewed_jit = true;
	function = perf_map_find(&space->jit, address);
	if (!function)
		return (struct code_frame){ .module = "[jit]",
					    .offset = address,
					    .origin = CODE_SYSTEM };
	return (struct code_frame){ strdup(function->name), .module = "[jit]", .offset = address,
				    .origin = CODE_OWN };
}

static size_t module_frames(const struct code_point *point,
			    struct code_frame frames[static INLINED_CALLS_MAX])
{
	const char *path = point->module->path, *name = strrchr(path, '/');
	const char *symbol = point->elf ? elf_module_symbol(point->elf, point->offset) : NULL;
	struct call_location locations[INLINED_CALLS_MAX] = { 0 }, *outermost;
	size_t count = point->elf ? source_locations_at(elf_module_lines(point->elf), point->offset,
							locations, INLINED_CALLS_MAX)
				  : 0;

	count = MAX(count, 1);
	outermost = &locations[count - 1];
	/* The symbol has the name that callers use, where libc's DWARF has an internal one. */
	if (symbol) {
		free(outermost->function);
		outermost->function = readable_name(symbol, false);
	}
	for (size_t i = 0; i < count; i++) {
		frames[i] = (struct code_frame){
			.function = locations[i].function,
			.path = locations[i].path,
			.module = name ? name + 1 : path,
			.offset = point->offset,
			.function_start = point->function_start,
			.line = locations[i].path ? (uint32_t)MAX(locations[i].line, 0) : 0,
			.is_inlined = i + 1 < count,
		};
		frames[i].origin = frame_origin(&frames[i], point->module->origin);
	}
	return count;
}

size_t code_point_frames(struct address_space *space, struct code_point *point,
			 const struct code_frame **ret)
{
	if (!point->has_frames && !(point->module && module_is_shim(point->module->path)) &&
	    (point->frames = calloc(INLINED_CALLS_MAX, sizeof(*point->frames)))) {
		if (point->module)
			point->frame_count = module_frames(point, point->frames);
		else
			point->frames[point->frame_count++] = jit_frame(space, point->address);
		point->frames =
			reallocarray(point->frames, point->frame_count, sizeof(*point->frames))
				?: point->frames;
	}
	point->has_frames = true;
	*ret = point->frames;
	return point->frame_count;
}
