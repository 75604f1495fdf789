#include "client/error.h"

#include <stdarg.h>

int client_fail(struct client_error *error, int r, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(error->message, sizeof(error->message), format, args);
	va_end(args);
	return r;
}
