/* Reads facts about this machine and its processes from /proc and /etc. */
#include "client/recording/machine.h"

#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/util/macros.h"
#include "common/util/parse.h"
#include "common/util/text.h"

#define ANCESTORS_MAX 32
#define TEXT_SIZE 4096

/* Reads the first 4 KiB of a file. The text is empty on failure. */
static void read_start(const char *path, char ret[static TEXT_SIZE])
{
	_cleanup_fclose_ FILE *file = fopen(path, "re");

	ret[file ? fread(ret, 1, TEXT_SIZE - 1, file) : 0] = '\0';
}

static void add_fact(json_t *object, const char *name, const char *path, const char *key)
{
	char text[TEXT_SIZE], line[256], *value;

	read_start(path, text);
	text_copy_line(text, key, line, sizeof(line));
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

static void read_status(pid_t pid, char ret[static TEXT_SIZE])
{
	char path[48];

	snprintf(path, sizeof(path), "/proc/%d/status", pid);
	read_start(path, ret);
}

bool process_is_running(pid_t pid)
{
	char status[TEXT_SIZE];

	read_status(pid, status);
	return (kill(pid, 0) == 0 || errno == EPERM) &&
	       !(text_find_line(status, "State:\tZ") && parse_line_number(status, "Threads:") == 1);
}

bool process_is_named(pid_t pid, const char *name)
{
	char status[TEXT_SIZE], found[64];

	read_status(pid, status);
	text_copy_line(status, "Name:\t", found, sizeof(found));
	return strcmp(found, name) == 0;
}

bool process_descends_from(pid_t pid, pid_t ancestor)
{
	for (int i = 0; i < ANCESTORS_MAX && pid > 0 && pid != ancestor; i++) {
		char status[TEXT_SIZE];

		read_status(pid, status);
		pid = (pid_t)fmax(parse_line_number(status, "PPid:"), 0);
	}
	return pid == ancestor;
}
