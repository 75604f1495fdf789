/* Notes a SIGINT or a SIGTERM, for a command's loop to find. */
#include "cli/gpactl/interrupt.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t was_caught;

static void on_interrupt(int number)
{
	was_caught = true;
}

void interrupt_catch(void)
{
	struct sigaction action = { .sa_handler = on_interrupt, .sa_flags = (int)SA_RESETHAND };

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
}

bool interrupt_was_caught(void)
{
	return was_caught;
}
