/* Tells which item a call is, from one frame to the next. */
#pragma once

#include "gl-tools/call.h"
#include "gl-tools/context.h"

/* Items that have the same one in two frames are taken to be the same. */
uint64_t signature_of(const struct gl_context *context, const struct call *call);

bool is_selected(const struct item_selection *selection, uint32_t number,
		 const struct gl_context *context, const struct call *call);
