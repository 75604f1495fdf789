/* Follows the arguments of a system call to its file, its descriptors or its lock's owner. */
#include "stack-sampler/sampling/waits.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <string.h>
#include <sys/select.h>
#include <sys/stat.h>

#include "common/util/clock.h"
#include "common/util/text.h"
#include "stack-sampler/sampling/descriptors.h"
#include "stack-sampler/sampling/operand.h"

/* Only this many descriptors of one poll are looked at. */
#define POLLED_MAX 16
#define LOOP_SIZE_MAX UINT64_C(256)
#define FUTEX_LOCK_PI_2 13
/* What glibc keeps in a mutex's first word while it has waiters. */
#define MUTEX_CONTENDED 2

static void set_path(struct stack_sample *sample, const char *path)
{
	free(sample->path);
	sample->path = path && *path ? strdup(path) : NULL;
}

static void add_kind(struct stack_sample *sample, const char *kind)
{
	if (*kind && !strstr(sample->descriptor, kind))
		text_append(sample->descriptor, sizeof(sample->descriptor), ", ", kind);
}

static void add_polled(struct stack_sample *sample, const struct sampled_process *process, int fd)
{
	struct descriptor_info file;

	descriptor_read(process, fd, &file);
	add_kind(sample, file.kind);
}

static void describe_poll(struct stack_sample *sample, const struct sampled_process *process)
{
	struct pollfd fds[POLLED_MAX];
	size_t size = MIN((uint32_t)sample->call.arguments[1], POLLED_MAX) * sizeof(*fds);

	size = process_peek(process, sample->call.arguments[0], fds, size);
	for (size_t i = 0; i < size / sizeof(*fds); i++)
		add_polled(sample, process, fds[i].fd);
}

static void describe_select(struct stack_sample *sample, const struct sampled_process *process)
{
	uint32_t count = MIN((uint32_t)sample->call.arguments[0], FD_SETSIZE), found = 0;

	for (size_t set = 1; set <= 3; set++) {
		uint8_t bits[FD_SETSIZE / 8] = { 0 };

		process_peek(process, sample->call.arguments[set], bits, (count + 7) / 8);
		for (uint32_t fd = 0; fd < count; fd++)
			if (bits[fd / 8] & BIT(fd % 8) && found++ < POLLED_MAX)
				add_polled(sample, process, (int)fd);
	}
}

static void describe_epoll(struct stack_sample *sample, const struct sampled_process *process)
{
	char text[4096];
	const char *rest = text;

	rootfs_read(&process->directory, text, sizeof(text), "fdinfo/%d",
		    (int)sample->call.arguments[0]);
	for (size_t i = 0; i < POLLED_MAX && (rest = text_find_line(rest, "tfd:")); i++)
		add_polled(sample, process, (int)strtol(rest, NULL, 10));
}

/* Returns whether the descriptor is of something that a disk can hold up. */
static bool describe_fd(struct stack_sample *sample, const struct sampled_process *process)
{
	struct descriptor_info file;

	descriptor_read(process, (int)sample->call.arguments[0], &file);
	add_kind(sample, file.kind);
	set_path(sample, file.path);
	return S_ISREG(file.mode) || S_ISDIR(file.mode) || S_ISBLK(file.mode);
}

static void describe_path(struct stack_sample *sample, const struct sampled_process *process,
			  int directory, uint64_t address)
{
	char name[PATH_MAX] = "", link[32] = "cwd", path[2 * PATH_MAX];
	ssize_t length = 0;

	process_peek(process, address, name, sizeof(name) - 1);
	if (directory != AT_FDCWD)
		snprintf(link, sizeof(link), "fd/%d", directory);
	if (name[0] != '/')
		length = readlinkat(process->directory.fd, link, path, PATH_MAX - 1);
	path[MAX(length, 0)] = '\0';
	if (name[0])
		text_append(path, sizeof(path), "/", name);
	set_path(sample, path);
}

static const char *file_at(const struct sampled_process *process, uint64_t address)
{
	const struct memory_mapping *mapping = memory_map_find(process->map, address);

	return mapping && mapping->path[0] == '/' ? mapping->path : NULL;
}

static uint64_t read_sleep(const struct sampled_process *process, const struct kernel_entry *call)
{
	bool has_clock = kernel_entry_is(call, "clock_nanosleep");
	bool is_wide =
		!process->is_32_bit ||
		(has_clock && call->number != system_call_number(process, "clock_nanosleep"));
	uint32_t words[4] = { 0 };

	if (has_clock && call->arguments[1] & TIMER_ABSTIME)
		return SLEEP_UNTIL_DEADLINE;
	process_peek(process, call->arguments[has_clock ? 2 : 0], words, sizeof(words));
	return words[0] * NS_PER_S + words[is_wide ? 2 : 1];
}

void wait_describe(struct stack_sample *sample, const struct sampled_process *process, char state)
{
	const uint64_t *arguments = sample->call.arguments;
	bool may_be_disk = false;

	switch (sample->call.type->wait) {
	case WAITS_FOR_TIME:
		sample->sleep_ns = read_sleep(process, &sample->call);
		break;
	case WAITS_ON_FD:
	case WAITS_ON_DEVICE:
		may_be_disk = describe_fd(sample, process);
		break;
	case WAITS_FOR_SYNC:
		describe_fd(sample, process);
		sample->is_on_disk = true;
		break;
	case WAITS_FOR_MEMORY:
		set_path(sample, file_at(process, arguments[0]));
		sample->is_on_disk = true;
		break;
	case WAITS_FOR_DISKS:
		sample->is_on_disk = true;
		break;
	case WAITS_ON_PATH:
		describe_path(sample, process, AT_FDCWD, arguments[0]);
		may_be_disk = true;
		break;
	case WAITS_ON_PATH_AT:
		describe_path(sample, process, (int)arguments[0], arguments[1]);
		may_be_disk = true;
		break;
	case WAITS_IN_FAULT:
		may_be_disk = true;
		break;
	case WAITS_IN_POLL:
		describe_poll(sample, process);
		break;
	case WAITS_IN_SELECT:
		describe_select(sample, process);
		break;
	case WAITS_IN_EPOLL:
		describe_epoll(sample, process);
		break;
	default:
		break;
	}
	/* A wait that a signal could end is for a file's lock, or for a FIFO's other end. */
	sample->is_on_disk |= may_be_disk && sample->is_blocked && state != 'S';
}

void wait_describe_fault(struct stack_sample *sample, struct sampled_process *process,
			 const struct user_regs_struct *registers)
{
	struct register_names names = register_names_of(process);
	uint64_t pc = sample->registers.values[names.pc], addresses[2];
	struct user_regs_struct at_fault = *registers;
	uint8_t code[INSTRUCTION_SIZE_MAX] = { 0 };
	size_t count;

	/* After a short fault it may have gone on, but in the same loop it reads the same mapping.
	 */
	if (registers->rsp != sample->registers.values[names.sp] ||
	    registers->rip - pc + LOOP_SIZE_MAX > 2 * LOOP_SIZE_MAX)
		return;
	at_fault.rip = pc;
	process_peek(process, pc, code, sizeof(code));
	count = memory_operands(code, &at_fault, process->is_32_bit, addresses);
	for (size_t i = 0; i < count && !sample->path; i++)
		set_path(sample, file_at(process, addresses[i]));
	/* An instruction with no operand in memory can only have faulted on its own page. */
	if (count == 0 && sample->is_blocked)
		set_path(sample, file_at(process, pc));
	if (!sample->path)
		return;
	sample->call = kernel_entry_decode(process, -1, sample->call.arguments);
	/* A GPU's buffer faults too, and waits for its driver. */
	sample->is_on_disk =
		text_matches(sample->path, "/dev/@([shv]d[a-z]|xvd|nvme|mmcblk|dm-|md|loop|sr)*") ||
		!text_matches(sample->path, "/@(dev/*|dmabuf*|memfd:*|SYSV*|i915*)");
}

bool futex_has_timeout(const struct kernel_entry *call)
{
	return call->arguments[3] != 0;
}

pid_t futex_owner(const struct sampled_process *process, const struct kernel_entry *call,
		  bool *ret_holds_lock)
{
	int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;
	uint32_t expected = (uint32_t)call->arguments[2];
	/* A glibc mutex begins with these. */
	struct {
		uint32_t lock, count, owner;
	} mutex = { 0 };

	*ret_holds_lock = true;
	if (!kernel_entry_is(call, "futex") ||
	    process_peek(process, call->arguments[0], &mutex, sizeof(mutex)) < sizeof(mutex.lock))
		return 0;
	if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2)
		return (pid_t)(mutex.lock & FUTEX_TID_MASK);
	if (mutex.lock != expected)
		return 0;
	if (expected == MUTEX_CONTENDED && mutex.owner)
		return (pid_t)mutex.owner;
	/* A robust mutex holds its owner's id, and so does the word that a join waits on. */
	*ret_holds_lock = expected & FUTEX_WAITERS;
	return call->arguments[1] & FUTEX_PRIVATE_FLAG ? 0 : (pid_t)(expected & FUTEX_TID_MASK);
}
