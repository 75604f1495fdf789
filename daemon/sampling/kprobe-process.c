/* Forks the process that follows the vendors' modules, and reads its reports. */
#include "daemon/sampling/kprobe-process.h"

#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "daemon/privileges.h"

#define FIRST_REPORT_WAIT_MS 20000
/* Errors that no call of the kernel gives here. */
#define NOT_LOADED ENOEXEC
#define HAS_ENDED ECHILD

static int compare_fds(const void *left, const void *right)
{
	return *(const int *)left - *(const int *)right;
}

static int close_other_fds(const struct kprobes *kprobes, int socket)
{
	int kept[KPROBES_FDS + 1] = { [KPROBES_FDS] = socket }, first = STDERR_FILENO + 1;

	kprobes_list_fds(kprobes, kept);
	qsort(kept, ARRAY_SIZE(kept), sizeof(*kept), compare_fds);
	for (size_t i = 0; i < ARRAY_SIZE(kept); i++) {
		if (kept[i] > first &&
		    close_range((unsigned int)first, (unsigned int)kept[i] - 1, 0) < 0)
			return negative_errno();
		first = MAX(first, kept[i] + 1);
	}
	return close_range((unsigned int)first, ~0U, 0) < 0 ? negative_errno() : 0;
}

/* CAP_PERFMON is enough, except where perf_event_paranoid is above 2, as on Debian and Ubuntu. */
static int confine(struct kprobes *kprobes, int socket)
{
	uint64_t kept = CAPABILITY(CAP_PERFMON);
	int r = close_other_fds(kprobes, socket);

	if (privileges_try(kept, kprobes_check_permission, kprobes) < 0)
		kept = CAPABILITY(CAP_SYS_ADMIN);
	if (r >= 0)
		r = privileges_drop(kept);
	if (r >= 0 && prctl(PR_SET_DUMPABLE, 0) < 0)
		r = negative_errno();
	prctl(PR_SET_NAME, "gpad-kprobes");
	return r < 0 ? r : kprobes_check_permission(kprobes);
}

/* It ends when the daemon's end of the socket closes, and the kernel then removes the probes. */
static _Noreturn void follow_modules(const struct rootfs *root, struct probes_bpf *skeleton,
				     int socket)
{
	struct kprobes *kprobes = NULL;
	struct kprobes_report report = { .error = kprobes_new(root, skeleton, &kprobes) };
	struct pollfd events[2] = { { .fd = socket } };

	if (!report.error)
		report.error = confine(kprobes, socket);
	if (report.error) {
		send(socket, &report, sizeof(report), MSG_NOSIGNAL);
		_exit(EXIT_FAILURE);
	}
	events[1] = (struct pollfd){ .fd = kprobes_fd(kprobes), .events = POLLIN };
	do {
		report = kprobes_update(kprobes);
		send(socket, &report, sizeof(report), MSG_NOSIGNAL);
	} while ((poll(events, ARRAY_SIZE(events), -1) > 0 || errno == EINTR) &&
		 !events[0].revents);
	_exit(EXIT_SUCCESS);
}

void kprobe_process_start(struct kprobe_process *process, const struct rootfs *root,
			  const struct ioctl_probe *probe)
{
	int ends[2];
	pid_t pid;

	*process = (struct kprobe_process){ .report.error = -NOT_LOADED };
	if (!ioctl_probe_has(probe, FEATURE_VENDOR_IOCTLS))
		return;
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0) {
		process->report.error = negative_errno();
		return;
	}
	shutdown(ends[0], SHUT_WR);
	pid = fork();
	if (pid == 0) {
		close(ends[0]);
		follow_modules(root, ioctl_probe_skeleton(probe), ends[1]);
	}
	if (pid < 0) {
		process->report.error = negative_errno();
		close(ends[0]);
	} else {
		*process = (struct kprobe_process){ .pid = pid, .socket = ends[0] };
	}
	close(ends[1]);
}

void kprobe_process_stop(struct kprobe_process *process)
{
	if (!process->pid)
		return;
	close(process->socket);
	kill(process->pid, SIGKILL);
	waitpid(process->pid, NULL, 0);
	process->pid = 0;
}

void kprobe_process_read(struct kprobe_process *process)
{
	struct pollfd first = { .fd = process->socket, .events = POLLIN };
	struct kprobes_report report;
	ssize_t length;

	if (!process->pid)
		return;
	if (!process->has_reported)
		poll(&first, 1, FIRST_REPORT_WAIT_MS);
	process->has_reported = true;
	while ((length = recv(process->socket, &report, sizeof(report), MSG_DONTWAIT)) > 0)
		process->report = report;
	/* It can take a second to remove its probes, which the loop does not wait for. */
	if (length < 0 || waitpid(process->pid, NULL, WNOHANG) == 0)
		return;
	close(process->socket);
	process->pid = 0;
	if (!process->report.error || *process->report.function)
		process->report = (struct kprobes_report){ .error = -HAS_ENDED };
}

static const char *cause_of(int error)
{
	switch (-error) {
	case NOT_LOADED:
		return "the kernel refused the probes: gpad --verbose shows its reasons";
	case HAS_ENDED:
		return "the process gpad-kprobes has ended: restart gpad";
	case EOPNOTSUPP:
		return "the kernel has no kprobes: use one built with CONFIG_KPROBE_EVENTS";
	case EACCES:
	case EPERM:
		return "kprobes are not permitted: give gpad CAP_SYS_ADMIN";
	default:
		return NULL;
	}
}

void kprobe_process_explain(const struct kprobe_process *process, char *text, size_t size)
{
	const struct kprobes_report *report = &process->report;
	const char *cause = cause_of(report->error);

	if (*report->function)
		snprintf(text, size,
			 "no probe on %s(), since the kernel refused it (%s): see dmesg",
			 report->function, strerror(-report->error));
	else
		snprintf(text, size, "no ioctls on /dev/nvidia* or /dev/kfd, since %s%s",
			 cause ? cause : "their probes cannot be attached: ",
			 cause ? "" : strerror(-report->error));
}
