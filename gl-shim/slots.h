/*
 * Ties entry points to the functions behind them. A process can hold several functions of one
 * name: a bundled EGL beside the system's, or a tracer's in front of the driver's. Each gets a
 * slot of its own, for good. So no call reaches the wrong library, and no chain becomes a loop.
 */
#pragma once

/* Its place in the table of functions, or -1 for a name that the registry lacks. */
int function_find(const char *name);

/* An entry point that counts each call and passes it to `real`; `real` itself if none is left. */
void *slot_wrap(unsigned int function, void *real);
