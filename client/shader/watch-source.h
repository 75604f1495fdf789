/* Rewrites a shader so that it gives the value of an expression in place of its own output. */
#pragma once

#include "client/error.h"
#include "client/shader/watch-code.h"

#define EXPRESSION_BYTES_MAX 1024

struct watch_point {
	uint32_t line;
	const char *expression;
	uint32_t hit; /* as in a watch_code */
};

/* LINE:EXPRESSION, into which the result points. */
int watch_point_parse(const char *text, struct watch_point *ret, struct client_error *error);

/*
 * For the program's own driver, so macros and the version stay as they are, and so do the numbers
 * of the lines. `first_line` is what the user calls the first. The caller frees the text.
 */
int watch_rewrite(struct tokens *tokens, uint32_t first_line, enum shader_stage stage, bool is_es,
		  const struct watch_point *point, char **ret, struct client_error *error);
