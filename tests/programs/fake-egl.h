/* A stand-in for libEGL that draws nothing, so that tests can reach what Mesa will not do. */
#pragma once

/* The "display" is how many milliseconds to spend inside the swap. A NULL surface fails. */
unsigned int eglSwapBuffers(void *display, void *surface);
void *eglGetProcAddress(const char *name);

/* How many swaps reached this copy of the library. */
extern _Atomic int fake_swaps;
/* The last rectangle count that a swap with damage was given, and its first number. */
extern int fake_damage[2];
