/* Parses /proc/PID/maps. */
#include "stack-sampler/sampling/maps.h"

#include <string.h>

#define DELETED " (deleted)"

static char *skip_field(char *text)
{
	text += strcspn(text, " ");
	return text + strspn(text, " ");
}

/* "START-END PERMISSIONS OFFSET DEVICE INODE PATH" */
static struct memory_mapping parse_line(char *line)
{
	struct memory_mapping mapping = { .range.start = strtoull(line, &line, 16) };
	size_t length;

	mapping.range.end = strtoull(line + (*line == '-'), &line, 16);
	line = skip_field(line);
	mapping.is_executable = strcspn(line, "x ") == 2;
	mapping.offset = strtoull(skip_field(line), &line, 16);
	mapping.inode = strtoull(skip_field(skip_field(line)), &line, 10);
	mapping.path = line = skip_field(line);
	length = SUB_OR_ZERO(strlen(line), strlen(DELETED));
	mapping.is_deleted = strcmp(line + length, DELETED) == 0;
	if (mapping.is_deleted)
		line[length] = '\0';
	return mapping;
}

struct memory_map *memory_map_read(const struct rootfs *directory)
{
	_cleanup_fclose_ FILE *file = rootfs_fopen(directory, "maps");
	struct memory_map *map = file ? calloc(1, sizeof(*map)) : NULL;
	size_t size = 0, capacity = 0;
	char *rest, *line;

	if (!map)
		return NULL;
	map->references = 1;
	rest = getdelim(&map->text, &size, '\0', file) > 0 ? map->text : NULL;
	while ((line = strsep(&rest, "\n")) && *line &&
	       ARRAY_GROW(map->mappings, capacity, map->count + 1) == 0)
		map->mappings[map->count++] = parse_line(line);
	if (map->count > 0)
		return map;
	memory_map_unref(map);
	return NULL;
}

struct memory_map *memory_map_ref(struct memory_map *map)
{
	if (map)
		map->references++;
	return map;
}

void memory_map_unref(struct memory_map *map)
{
	if (!map || --map->references > 0)
		return;
	free(map->mappings);
	free(map->text);
	free(map);
}

const struct memory_mapping *memory_map_find(const struct memory_map *map, uint64_t address)
{
	return map ? address_range_find(map->mappings, map->count, sizeof(*map->mappings), address)
		   : NULL;
}

uint64_t memory_map_stack_end(const struct memory_map *map, uint64_t sp)
{
	const struct memory_mapping *found = memory_map_find(map, sp);

	if (found)
		return found->range.end;
	/* The main thread's stack may have grown since the map was read. */
	for (size_t i = 0; map && i < map->count; i++)
		if (map->mappings[i].range.start > sp)
			return strcmp(map->mappings[i].path, "[stack]") == 0
				       ? map->mappings[i].range.end
				       : 0;
	return 0;
}
