/* Opens a process by its pidfd, and reads its memory and the files of its threads in /proc. */
#include "stack-sampler/sampling/process.h"

#include <elf.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "common/util/clock.h"
#include "common/util/parse.h"
#include "common/util/text.h"

/* A library can replace another of the same size, which the size of the map does not show. */
#define MAP_AGE_MAX_NS (30 * NS_PER_S)
#define PID_NAMESPACES_MAX 33
#define VDSO_SIZE_MAX 65536

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define IGNORED_BY_DEFAULT \
	(SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))

/* Gives the ids in our PID namespace and in the innermost, and returns in how many it has one. */
static size_t parse_ids(const char *text, pid_t *ret_ours, pid_t *ret_own)
{
	uint64_t ids[PID_NAMESPACES_MAX] = { 0 };
	char line[384];
	size_t count;

	text_copy_line(text, "NSpid:", line, sizeof(line));
	if (!*line)
		text_copy_line(text, "Pid:", line, sizeof(line));
	count = parse_fields(line, ids, ARRAY_SIZE(ids));
	*ret_ours = (pid_t)ids[0];
	*ret_own = (pid_t)ids[SUB_OR_ZERO(count, 1)];
	return count;
}

static int copy_vdso(const struct sampled_process *process)
{
	for (size_t i = 0; process->map && i < process->map->count; i++) {
		const struct memory_mapping *mapping = &process->map->mappings[i];
		_cleanup_free_ void *bytes = NULL;
		_cleanup_close_ int fd = -1;
		size_t size;

		if (strcmp(mapping->path, "[vdso]") != 0 || !(bytes = malloc(VDSO_SIZE_MAX)))
			continue;
		size = process_peek(process, mapping->range.start, bytes,
				    MIN(mapping->range.end - mapping->range.start, VDSO_SIZE_MAX));
		fd = memfd_create("vdso", MFD_CLOEXEC);
		return write(fd, bytes, size) > 0 ? take_fd(&fd) : -1;
	}
	return -1;
}

static void read_executable(struct sampled_process *process)
{
	unsigned char ident[EI_NIDENT] = { 0 };

	rootfs_read_bytes(&process->directory, ident, sizeof(ident), "exe");
	process->is_32_bit = ident[EI_CLASS] == ELFCLASS32;
	if (readlinkat(process->directory.fd, "exe", process->executable,
		       sizeof(process->executable) - 1) < 0)
		process->executable[0] = '\0';
}

struct sampled_process *sampled_process_open(int pidfd)
{
	_cleanup_free_ struct sampled_process *process = calloc(1, sizeof(*process));
	_cleanup_rootfs_ struct rootfs root = { .fd = -1 };
	char text[1024];
	struct stat st;

	if (!process || rootfs_init(&root, "/") < 0)
		return NULL;
	rootfs_read(&root, text, sizeof(text), "proc/self/fdinfo/%d", pidfd);
	process->is_namespaced = parse_ids(text, &process->pid, &process->own_pid) > 1;
	snprintf(text, sizeof(text), "/proc/%d", process->pid);
	process->directory = (struct rootfs){ open(text, O_PATH | O_CLOEXEC), .live = true };
	if (fstat(process->directory.fd, &st) < 0)
		return NULL;
	process->uid = st.st_uid;
	process->references = 1;
	read_executable(process);
	sampled_process_renew_map(process, true);
	process->vdso = copy_vdso(process);
	return take_ptr(process);
}

struct sampled_process *sampled_process_ref(struct sampled_process *process)
{
	process->references++;
	return process;
}

void sampled_process_unref(struct sampled_process *process)
{
	if (!process || --process->references > 0)
		return;
	if (process->symbols)
		process->free_symbols(process->symbols);
	memory_map_unref(process->map);
	rootfs_done(&process->directory);
	closep(&process->vdso);
	free(process);
}

/* 0 once the process has ended. */
static uint64_t count_pages(const struct sampled_process *process)
{
	uint64_t pages = 0;
	char text[128];

	rootfs_read(&process->directory, text, sizeof(text), "statm");
	parse_fields(text, &pages, 1);
	return pages;
}

bool sampled_process_has_ended(const struct sampled_process *process)
{
	return count_pages(process) == 0;
}

void sampled_process_renew_map(struct sampled_process *process, bool even_unchanged)
{
	uint64_t pages = count_pages(process), now_ns = monotonic_ns();
	struct memory_map *map;

	if (!even_unchanged && pages == process->map_pages &&
	    now_ns < process->map_ns + MAP_AGE_MAX_NS)
		return;
	map = memory_map_read(&process->directory);
	/* A process that ends meanwhile leaves a map that is cut short. */
	if (!map || sampled_process_has_ended(process)) {
		memory_map_unref(map);
		return;
	}
	memory_map_unref(process->map);
	process->map = map;
	process->map_pages = pages;
	process->map_ns = now_ns;
}

size_t process_peek(const struct sampled_process *process, uint64_t address, void *ret, size_t size)
{
	struct iovec local = { ret, size }, remote = { (void *)(uintptr_t)address, size };
	ssize_t length = process_vm_readv(process->pid, &local, 1, &remote, 1, 0);

	return length > 0 ? (size_t)length : 0;
}

bool process_peek_words(const struct sampled_process *process, uint64_t address, uint64_t *ret,
			size_t count)
{
	size_t word_size = process->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);

	if (process_peek(process, address, ret, count * word_size) != count * word_size)
		return false;
	/* They are widened in place, so from the end. */
	for (size_t i = count; process->is_32_bit && i-- > 0;) {
		uint32_t word;

		memcpy(&word, (char *)ret + i * word_size, word_size);
		ret[i] = word;
	}
	return true;
}

pid_t next_id(DIR *directory)
{
	uint64_t id;

	for (const struct dirent *entry; (entry = readdir(directory));)
		if (parse_uint(entry->d_name, 1, INT_MAX, &id) == 0)
			return (pid_t)id;
	return 0;
}

pid_t process_find_thread(const struct sampled_process *process, pid_t own_tid)
{
	if (own_tid <= 0)
		return 0;
	if (!process->is_namespaced)
		return rootfs_inode(&process->directory, "task/%d", own_tid) ? own_tid : 0;
	FOR_EACH_THREAD(tid, &process->directory)
		if (thread_read_status(&process->directory, tid).own_tid == own_tid)
			return tid;
	return 0;
}

/* "running", "-1 SP PC", or "NUMBER ARGUMENT... SP PC". */
int thread_read_position(const struct rootfs *process, pid_t tid, struct thread_position *ret)
{
	char text[256], *rest = text;
	int r = rootfs_read(process, text, sizeof(text), "task/%d/syscall", tid);

	*ret = (struct thread_position){ .is_running = text[0] == 'r', .number = -1 };
	if (r < 0 || ret->is_running)
		return r;
	ret->number = strtol(rest, &rest, 10);
	for (size_t i = 0; ret->number >= 0 && i < CALL_ARGUMENTS; i++)
		ret->arguments[i] = strtoull(rest, &rest, 16);
	ret->sp = strtoull(rest, &rest, 16);
	ret->pc = strtoull(rest, &rest, 16);
	/* A thread that has exited has no registers left. */
	return ret->pc ? 0 : -ESRCH;
}

struct thread_schedule thread_read_schedule(const struct rootfs *process, pid_t tid)
{
	uint64_t fields[3] = { 0 };
	char text[96];

	rootfs_read(process, text, sizeof(text), "task/%d/schedstat", tid);
	parse_fields(text, fields, ARRAY_SIZE(fields));
	return (struct thread_schedule){ fields[0], fields[1], fields[2] };
}

struct thread_stat thread_read_stat(const struct rootfs *process, pid_t tid)
{
	/* As proc(5) numbers them. The first that is parsed as a number is the fourth. */
	enum {
		FIRST = 4,
		MAJOR_FAULTS = 12,
		START_TIME = 22,
		PROCESSOR = 39
	};
	uint64_t fields[PROCESSOR - FIRST + 1] = { 0 };
	struct thread_stat stat = { 0 };
	char text[1024], *name, *end;

	rootfs_read(process, text, sizeof(text), "task/%d/stat", tid);
	name = strchr(text, '(');
	end = strrchr(text, ')');
	if (!name || !end || strlen(end) < sizeof(") R"))
		return stat;
	*end = '\0';
	text_copy(stat.name, sizeof(stat.name), name + 1);
	stat.state = end[2];
	parse_fields(end + 3, fields, ARRAY_SIZE(fields));
	stat.start_boottime_ns = fields[START_TIME - FIRST] * ns_per_tick();
	stat.major_faults = fields[MAJOR_FAULTS - FIRST];
	stat.cpu = fields[PROCESSOR - FIRST];
	return stat;
}

static uint64_t status_number(const char *text, const char *key, int base)
{
	const char *value = text_find_line(text, key);

	return value ? strtoull(value, NULL, base) : 0;
}

struct thread_status thread_read_status(const struct rootfs *process, pid_t tid)
{
	struct thread_status status = { 0 };
	char text[16384]; /* a user can be in many groups */

	rootfs_read(process, text, sizeof(text), "task/%d/status", tid);
	parse_ids(text, &tid, &status.own_tid);
	status.tracer = (pid_t)status_number(text, "TracerPid:", 10);
	if (status_number(text, "Seccomp:", 10))
		status.seccomp_filters = MAX(status_number(text, "Seccomp_filters:", 10), 1);
	status.pending_signals =
		(status_number(text, "SigPnd:", 16) | status_number(text, "ShdPnd:", 16)) &
		~status_number(text, "SigBlk:", 16);
	status.ignored_signals = status_number(text, "SigIgn:", 16) |
				 (IGNORED_BY_DEFAULT & ~status_number(text, "SigCgt:", 16));
	return status;
}

bool thread_has_own_filter(const struct thread_status *status)
{
	static uint64_t inherited = UINT64_MAX;
	_cleanup_rootfs_ struct rootfs self = { .fd = -1 };

	if (status->seccomp_filters == 0)
		return false;
	if (inherited == UINT64_MAX && rootfs_init(&self, "/proc/self") == 0)
		inherited = thread_read_status(&self, getpid()).seccomp_filters;
	return status->seccomp_filters > inherited;
}
