/* Follows a perf map file, whose lines are "START SIZE NAME" with the numbers in hex. */
#include "stack-sampler/unwinding/perf-map.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "client/symbols/elf-module.h"

#define LINE_SIZE 1024

static void add_line(struct perf_map *map, char *line)
{
	uint64_t start = strtoull(line, &line, 16), size = strtoull(line, &line, 16);
	char *name;

	line += strspn(line, " \t");
	if (size == 0 || !*line || ARRAY_GROW(map->functions, map->capacity, map->count + 1) < 0)
		return;
	name = strndup(line, strcspn(line, "\r\n"));
	if (name)
		map->functions[map->count++] =
			(struct jit_function){ { start, start + size }, name };
}

void perf_map_read(struct perf_map *map, FILE *file)
{
	char line[LINE_SIZE];

	fseeko(file, map->bytes_read, SEEK_SET);
	while (map->count < PERF_MAP_ENTRIES_MAX && fgets(line, sizeof(line), file)) {
		int last = strchr(line, '\n') ? '\n' : 0;

		/* A long name is cut. A line with no end is still being written. */
		while (last != '\n' && last != EOF)
			last = getc(file);
		if (last == EOF)
			break;
		add_line(map, line);
		map->bytes_read = ftello(file);
	}
}

void perf_map_renew(struct perf_map *map, const struct sampled_process *process)
{
	_cleanup_fclose_ FILE *file = NULL;
	_cleanup_close_ int fd = -1;
	struct stat st;
	char path[96];

	snprintf(path, sizeof(path), "/proc/self/fd/%d/root/tmp/perf-%d.map", process->directory.fd,
		 process->own_pid);
	fd = open_plain_file(path);
	/* The process may have ended with its hitch. */
	if (fd < 0 && !process->is_namespaced)
		fd = open_plain_file(strstr(path, "/tmp/"));
	/* Anyone can put a file of that name into /tmp. */
	if (fd < 0 || fstat(fd, &st) < 0 || (st.st_uid != process->uid && st.st_uid != 0) ||
	    !(file = fdopen(fd, "r")))
		return;
	take_fd(&fd);
	if (st.st_size < map->bytes_read)
		perf_map_done(map);
	perf_map_read(map, file);
}

const struct jit_function *perf_map_find(const struct perf_map *map, uint64_t address)
{
	for (size_t i = map->count; i-- > 0;)
		if (address >= map->functions[i].range.start &&
		    address < map->functions[i].range.end)
			return &map->functions[i];
	return NULL;
}

void perf_map_done(struct perf_map *map)
{
	for (size_t i = 0; i < map->count; i++)
		free(map->functions[i].name);
	free(map->functions);
	*map = (struct perf_map){ 0 };
}
