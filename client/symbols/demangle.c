/* Demangles names with libiberty. */
#include "client/symbols/demangle.h"

#include <string.h>

#include "common/util/macros.h"
#include "config.h"

#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#define UNNAMED_SCOPE "(anonymous namespace)::"

static void cut_suffixes(char *name)
{
	static const char *const suffixes[] = { "@",      ".cold",      ".part.", ".constprop.",
						".isra.", ".lto_priv.", ".llvm.", ".localalias" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *found = strstr(name, suffixes[i]);

		if (found && found != name)
			*found = '\0';
	}
}

char *readable_name(const char *symbol, bool with_parameters)
{
	_cleanup_free_ char *plain = strdup(symbol);
	char *name;

	if (!plain)
		return NULL;
	cut_suffixes(plain);
	/* Rust comes first, since its older names are valid C++ names too. */
	name = rust_demangle(plain, 0);
	if (!name)
		name = cplus_demangle_v3(plain, DMGL_ANSI | (with_parameters ? DMGL_PARAMS : 0));
	for (char *at = name; !with_parameters && at && (at = strstr(at, UNNAMED_SCOPE));)
		memmove(at, at + strlen(UNNAMED_SCOPE), strlen(at + strlen(UNNAMED_SCOPE)) + 1);
	return name ? name : take_ptr(plain);
}
