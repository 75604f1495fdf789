/* Lets Ctrl-C end a measurement early, so that the command still prints what it has. */
#pragma once

#include <stdbool.h>

/* Catches the first SIGINT and the first SIGTERM. A second of either ends the process. */
void interrupt_catch(void);
bool interrupt_was_caught(void);
