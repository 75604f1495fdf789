/* The GLX and EGL functions that the shim stands in front of. */
#pragma once

struct hook;

/* NULL for a name that the shim leaves alone. */
struct hook *hook_find(const char *name);

/* A function that behaves like `real` and is watched, or else `real` itself. */
void *hook_wrap(struct hook *hook, void *real);
