/*
 * A program built with GCC's AddressSanitizer refuses to start behind any preloaded library,
 * in case that library replaces malloc. The shim replaces nothing that the sanitizer watches.
 */
#include "gl-shim/shim.h"

SHIM_EXPORT const char *__asan_default_options(void);

const char *__asan_default_options(void)
{
	return "verify_asan_link_order=0";
}
