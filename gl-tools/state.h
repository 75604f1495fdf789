/* Reads a context's state, asking only what its version has, so that no query raises an error. */
#pragma once

#include "gl-tools/context.h"
#include "gl-tools/json.h"

/* An object. Without `may_switch_units`, it has the textures of the active unit alone. */
void state_write(struct json *json, const struct gl_context *context, bool may_switch_units);
