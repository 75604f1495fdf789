/* Runs a program as a child, and stands in for it: signals go on to it, and its end is ours. */
#pragma once

#include <sys/types.h>

/*
 * From here on this process blocks all signals, and holds none of the files that it inherited but
 * standard error. A negative errno says why the program did not start.
 */
pid_t child_start(char *const *argv);

/* Passes signals on until it ends. Returns its status, as from waitpid(). */
int child_wait(pid_t child);

/* Dies of the signal that the child died of, or else returns its exit status. */
int child_imitate_end(int status);
