#include "client/machine.h"

#include <signal.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/macros.h"
#include "common/text.h"

#define ANCESTORS_MAX 32

/* The rest of the first line that has the key, among the file's first 4 KiB. Empty if none. */
static void read_line(const char *path, const char *key, char *value, size_t size)
{
	_cleanup_fclose_ FILE *file = fopen(path, "re");
	char text[4096];

	text[file ? fread(text, 1, sizeof(text) - 1, file) : 0] = '\0';
	text_copy_line(text, key, value, size);
}

static void add_fact(json_t *object, const char *name, const char *path, const char *key)
{
	char line[256], *value;

	read_line(path, key, line, sizeof(line));
	value = line + strspn(line, " \t:\"");
	value[strcspn(value, "\"")] = '\0';
	if (*value)
		json_object_set_new(object, name, json_string(value));
}

void machine_describe(json_t *object)
{
	struct utsname names;

	add_fact(object, "os", "/etc/os-release", "PRETTY_NAME=");
	if (uname(&names) == 0)
		json_object_set_new(object, "kernel", json_string(names.release));
	add_fact(object, "cpu", "/proc/cpuinfo", "model name");
}

static void read_status(pid_t pid, const char *key, char *value, size_t size)
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	read_line(path, key, value, size);
}

bool process_is_running(pid_t pid)
{
	char state[8], threads[16];

	read_status(pid, "State:\t", state, sizeof(state));
	read_status(pid, "Threads:\t", threads, sizeof(threads));
	return (kill(pid, 0) == 0 || errno == EPERM) &&
	       (*state != 'Z' || strcmp(threads, "1") != 0);
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < ANCESTORS_MAX && pid > 0 && pid != ancestor; i++) {
		char parent[16];

		read_status(pid, "PPid:\t", parent, sizeof(parent));
		pid = (pid_t)strtol(parent, NULL, 10);
	}
	return pid == ancestor;
}
