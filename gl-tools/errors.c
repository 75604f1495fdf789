#include "gl-tools/errors.h"

#include "gl-tools/context.h"

GLenum errors_look(void)
{
	struct gl_context *context = context_get();
	GLenum error = context ? context->gl.GetError() : GL_NO_ERROR;

	/* As in GL, the first stays until it is read. */
	if (error && !context->status->held_error)
		context->status->held_error = error;
	return error;
}

void errors_give_back(struct call *call)
{
	struct gl_context *context = context_known();

	if (context && context->status->held_error && !(call->inside & INSIDE_BEGIN))
		call->result.wide = atomic_exchange(&context->status->held_error, GL_NO_ERROR);
}

bool errors_are_held(void)
{
	return contexts_summary().holds_error;
}
