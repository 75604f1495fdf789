/* Prints where in the code a hitch was, and its whole stacks. */
#pragma once

#include "client/recording/stack.h"

/* Prints the place and what it waited for, or why there is none, each part behind the separator. */
void print_hitch_place(const struct run_stacks *stacks, const char *separator);

/* Prints a line for each frame, also of the thread that it waited for. */
void print_whole_stack(const struct run_stack *stack, int indent);
void print_whole_stacks(const struct run_stacks *stacks, int indent);
