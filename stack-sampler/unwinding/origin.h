/* Tells a program's own code from that of libraries and of the system. */
#pragma once

#include "stack-sampler/unwinding/code-frame.h"

enum code_origin module_origin(const char *path, const char *executable);

/* Headers and Rust's standard library put the system's code into a program's own modules. */
enum code_origin frame_origin(const struct code_frame *frame, enum code_origin of_module);

/* The name may be NULL. */
bool module_is_driver(const char *name);

/* gpad's own libraries, whose frames are left out. */
bool module_is_shim(const char *path);
