/* Starts the stack sampler apart from gpactl and the program, and waits until it is ready. */
#include "client/launch/stack-sampler.h"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "client/install.h"
#include "common/protocol/stacks.h"
#include "common/util/fd-passing.h"
#include "common/util/rootfs.h"
#include "config.h"

#define START_TIMEOUT_MS 5000
/* Yama's mode in which a process can trace only its descendants, and those that name it. */
#define YAMA_RESTRICTED 1

/* It gets no signal from the terminal, and holds none of the program's pipes or directories. */
static _Noreturn void become_sampler(const char *path, int socket)
{
	int null;

	socket = fcntl(socket, F_DUPFD, STDERR_FILENO + 1);
	null = open("/dev/null", O_RDWR);
	if (setsid() < 0 || chdir("/") < 0 || dup2(null, STDOUT_FILENO) < 0 ||
	    dup2(null, STDERR_FILENO) < 0 || dup2(socket, STDIN_FILENO) < 0)
		_exit(EXIT_FAILURE);
	closefrom(STDERR_FILENO + 1);
	unsetenv("LD_PRELOAD");
	execl(path, STACK_SAMPLER_NAME, NULL);
	_exit(EXIT_FAILURE);
}

/* It is a grandchild, since gpactl may become the program, which expects no child. */
static void spawn(const char *path, int socket)
{
	pid_t child = fork();

	if (child == 0 && fork() == 0)
		become_sampler(path, socket);
	if (child == 0)
		_exit(EXIT_SUCCESS);
	if (child > 0)
		waitpid(child, NULL, 0);
}

static int start(struct control_request request, pid_t *ret_pid, struct client_error *error)
{
	struct sampler_start message = { STACKS_MAGIC, .request = request };
	_cleanup_close_ int ours = -1, pidfd = -1;
	char path[PATH_MAX];
	int ends[2], r;

	if (!HAVE_STACK_SAMPLER)
		return client_fail(error, -EOPNOTSUPP, "stacks can be sampled only on x86-64");
	r = install_find_stack_sampler(path, error);
	if (r < 0)
		return r;
	pidfd = (int)syscall(SYS_pidfd_open, getpid(), 0);
	if (pidfd < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_with_errno(error, "cannot start " STACK_SAMPLER_NAME);
	ours = ends[0];
	send_with_fd(ours, &message, sizeof(message), pidfd);
	spawn(path, ends[1]);
	close(ends[1]);
	if (poll(&(struct pollfd){ ours, POLLIN, 0 }, 1, START_TIMEOUT_MS) <= 0 ||
	    read(ours, ret_pid, sizeof(*ret_pid)) != sizeof(*ret_pid))
		return client_fail(error, -EIO, "%s did not start", path);
	return take_fd(&ours);
}

static struct control_request request_for(enum control_type type, uint64_t subject)
{
	return (struct control_request){ CONTROL_MAGIC, CONTROL_VERSION, type, .subject = subject };
}

static bool yama_is_restricted(void)
{
	_cleanup_rootfs_ struct rootfs root = { .fd = -1 };

	return rootfs_init(&root, "/") == 0 &&
	       rootfs_read_number(&root, "proc/sys/kernel/yama/ptrace_scope") == YAMA_RESTRICTED;
}

int stack_sampler_for_run(uint64_t run, struct client_error *error)
{
	pid_t pid = 0;
	int r = start(request_for(CONTROL_SAMPLE_RUN, run), &pid, error);
	char number[16];

	snprintf(number, sizeof(number), "%d", pid);
	if (r >= 0 && yama_is_restricted())
		setenv(PTRACER_VARIABLE, number, true);
	return r;
}

int stack_sampler_for_pid(pid_t pid, bool even_in_run, struct client_error *error)
{
	return start(request_for(even_in_run ? CONTROL_SAMPLE_ANY_PID : CONTROL_SAMPLE_PID,
				 (uint64_t)pid),
		     &(pid_t){ 0 }, error);
}

void stack_sampler_release(int *socket)
{
	if (*socket >= 0)
		send_with_fd(*socket, "", 1, -1);
	closep(socket);
}
