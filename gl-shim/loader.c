#include "gl-shim/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdatomic.h>
#include <stddef.h>

#include "common/macros.h"

/* Plain dlsym would be ours, but one with a version is libc's. */
static dlsym_fn *libc_dlsym(void)
{
	static dlsym_fn *_Atomic found;

	if (!found)
		found = (dlsym_fn *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
	return found;
}

dlsym_fn *loader_next_dlsym(void)
{
	static dlsym_fn *_Atomic found;

	if (!found)
		found = (dlsym_fn *)libc_dlsym()(RTLD_NEXT, "dlsym");
	return found;
}

bool loader_is_shim(const void *address)
{
	Dl_info theirs, ours;

	return dladdr(address, &theirs) && dladdr((void *)loader_is_shim, &ours) &&
	       theirs.dli_fbase == ours.dli_fbase;
}

/* A handle on a library that is loaded already. Finding none is no error for dlerror(). */
static void *open_loaded(const char *library)
{
	void *handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);

	dlerror();
	return handle;
}

static void *find_in(const char *library, const char *name)
{
	void *handle = open_loaded(library);
	void *symbol = handle ? libc_dlsym()(handle, name) : NULL;

	if (handle)
		dlclose(handle);
	return symbol && !loader_is_shim(symbol) ? symbol : NULL;
}

void *loader_find_behind(const char *name, const void *caller)
{
	void *symbol = libc_dlsym()(RTLD_NEXT, name);
	Dl_info info;

	/* A plug-in opened with RTLD_LOCAL also sees the libraries that it is linked with. */
	if (!symbol && dladdr(caller, &info))
		symbol = find_in(info.dli_fname, name);
	return symbol;
}

struct nth_library {
	size_t skip;
	char path[PATH_MAX];
};

static int copy_nth_library(struct dl_phdr_info *info, size_t size, void *userdata)
{
	struct nth_library *nth = userdata;

	if (nth->skip-- > 0)
		return 0;
	snprintf(nth->path, sizeof(nth->path), "%s", info->dlpi_name);
	return 1;
}

/* One library at a time, because dlopen must not be called while the loader's list is locked. */
static void *find_in_any_library(const char *name)
{
	struct nth_library nth;
	void *symbol = NULL;

	for (size_t i = 1; !symbol; i++) {
		nth.skip = i;
		if (!dl_iterate_phdr(copy_nth_library, &nth))
			break;
		symbol = find_in(nth.path, name);
	}
	return symbol;
}

void *loader_find_anywhere(const char *name, const void *caller)
{
	static const char *const libraries[] = { "libGL.so.1", "libGLX.so.0", "libEGL.so.1" };
	void *symbol = loader_find_behind(name, caller);
	Dl_info info;

	/* After a tail call, the return address does not lie in the library that made the call. */
	for (size_t i = 0; !symbol && i < ARRAY_SIZE(libraries); i++)
		symbol = find_in(libraries[i], name);
	if (!symbol)
		symbol = find_in_any_library(name);
	if (symbol && dladdr(symbol, &info))
		open_loaded(info.dli_fname);
	dlerror();
	return symbol;
}
