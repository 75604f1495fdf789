#include "cli/launch.h"

#include "common/log.h"

int fail_to_run(const char *program, int r)
{
	log_errno(r, "cannot run %s", program);
	return r == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int fail_on_own(const struct client_error *error)
{
	log_message("%s", error->message);
	return EXIT_OWN_FAILURE;
}
