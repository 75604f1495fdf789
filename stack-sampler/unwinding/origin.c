/* Classifies code by the names and the places of its modules and source files. */
#include "stack-sampler/unwinding/origin.h"

#include "common/util/macros.h"
#include "common/util/text.h"

/* Wherever they lie, since games and containers bring their own copies. */
static const char *const system_modules[] = {
	"@(\\[vdso\\]|ld-*.so*)",
	"lib@(c|m|mvec|dl|rt|pthread|resolv|gcc_s|atomic|unwind|gomp|omp).so*",
	"lib@(stdc++|c++|c++abi|asan|tsan|ubsan|clang_rt.*|nss_*|jemalloc|tcmalloc*|ffi).so*",
	"lib@(GL|GLX|GLU|EGL|GLESv*|OpenGL|GLdispatch|GLX_*|EGL_*|GLEW|glapi|gbm|epoxy|OpenCL).so*",
	"@(libVkLayer*|libMangoHud*|gameoverlayrenderer.so|libgpa-*)",
	"lib@(X*([a-zA-Z0-9-])|xcb*|xshmfence|wayland-*|decor*|SDL[23]?(-*)|SDL-*|glfw*).so*",
};

static const char *const driver_modules[] = {
	"@(*_dri.so|libgallium*|libLLVM*|libdrm*|libvulkan*|libnvidia*|lib*_nvidia.so*)",
	"@(libcuda.so*|amdvlk*|libamdhip*|libhsa*|libigd*)",
};

static const char *const system_sources[] = {
	"/usr/@(include|lib|local/include/c++)/*",
	"*/@(include/c++|lib/gcc|lib/clang|lib/rustlib)/*",
	"/rust?(c)/*",
};

static const char *name_of(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool matches_any(const char *text, const char *const *patterns, size_t count)
{
	for (size_t i = 0; text && i < count; i++)
		if (text_matches(text, patterns[i]))
			return true;
	return false;
}

bool module_is_driver(const char *name)
{
	return matches_any(name, driver_modules, ARRAY_SIZE(driver_modules));
}

bool module_is_shim(const char *path)
{
	return text_after(name_of(path), "libgpa-");
}

enum code_origin module_origin(const char *path, const char *executable)
{
	size_t folder_length = (size_t)(name_of(executable) - executable);

	if (matches_any(name_of(path), system_modules, ARRAY_SIZE(system_modules)) ||
	    module_is_driver(name_of(path)))
		return CODE_SYSTEM;
	if (folder_length > 0 && strncmp(path, executable, folder_length) == 0)
		return CODE_OWN;
	/* A packaged program's own plug-ins are seldom named as libraries are. */
	return text_matches(path, "?(/run/host)/@(usr|lib|lib32|lib64|nix|snap)/*") &&
			       text_matches(name_of(path), "lib*.so*")
		       ? CODE_LIBRARY
		       : CODE_OWN;
}

enum code_origin frame_origin(const struct code_frame *frame, enum code_origin of_module)
{
	static const char *const names[] = {
		"@(_start|?(<)@(std|core|alloc|__gnu_cxx)::*|__gthread_*)", "__x86.get_pc_thunk.*"
	};

	return matches_any(frame->path, system_sources, ARRAY_SIZE(system_sources)) ||
			       matches_any(frame->function, names, ARRAY_SIZE(names))
		       ? CODE_SYSTEM
		       : of_module;
}
