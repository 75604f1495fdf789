/* Resolves the return addresses of a traced call to functions, files and lines. */
#include "client/control/symbols.h"

#include <limits.h>
#include <string.h>

#include "client/lookup.h"
#include "client/symbols/demangle.h"
#include "client/symbols/elf-module.h"
#include "common/util/macros.h"
#include "common/util/text.h"

#define KNOWN_MAX 65536
#define NAME_SIZE 512

/* The process's own root is tried first, since it may be in a container. */
static struct elf_module *load(const char *path, pid_t pid)
{
	char rooted[PATH_MAX + 32];
	int fd;

	snprintf(rooted, sizeof(rooted), "/proc/%d/root%s", pid, path);
	fd = open_plain_file(rooted);
	return elf_module_open(fd >= 0 ? fd : open_plain_file(path), path, false);
}

static struct elf_module *module_of(struct symbols *symbols, const char *path)
{
	struct symbol_file *file = symbols->files;

	while (file < symbols->files + symbols->count && strcmp(file->path, path) != 0)
		file++;
	if (file == symbols->files + symbols->count) {
		if (symbols->count == SYMBOL_FILES_MAX || !(file->path = strdup(path)))
			return NULL;
		symbols->count++;
		file->module = load(path, symbols->pid);
	}
	return file->module;
}

static void set_text(json_t *object, const char *key, const char *text)
{
	char valid[NAME_SIZE];

	if (!text)
		return;
	text_copy(valid, sizeof(valid), text);
	json_object_set_new(object, key, json_string(valid));
}

static json_t *look_up(struct elf_module *module, uint64_t address)
{
	const char *symbol = module ? elf_module_symbol(module, address) : NULL, *file = NULL;
	_cleanup_free_ char *name = symbol ? readable_name(symbol, true) : NULL;
	json_t *found = json_object();
	int line = 0;

	if (module)
		file = source_line_at(elf_module_lines(module), address, &line);
	set_text(found, "function", name);
	set_text(found, "file", file);
	if (file)
		json_object_set_new(found, "line", json_integer(line));
	return found;
}

void symbols_describe(struct symbols *symbols, json_t *place)
{
	const char *path = api_text(place, "object", ""), *address = api_text(place, "address", "");
	json_auto_t *found = NULL;
	char key[PATH_MAX + 32];

	if (path[0] != '/' ||
	    snprintf(key, sizeof(key), "%s %s", address, path) >= (int)sizeof(key))
		return;
	if (!symbols->known)
		symbols->known = json_object();
	found = json_incref(json_object_get(symbols->known, key));
	/* The byte before a return address is still part of the call. */
	if (!found)
		found = look_up(module_of(symbols, path), strtoull(address, NULL, 16) - 1);
	if (json_object_size(symbols->known) < KNOWN_MAX)
		json_object_set(symbols->known, key, found);
	json_object_update(place, found);
}

void symbols_done(struct symbols *symbols)
{
	for (size_t i = 0; i < symbols->count; i++) {
		elf_module_free(symbols->files[i].module);
		free(symbols->files[i].path);
	}
	json_decref(symbols->known);
}
