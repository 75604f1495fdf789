/* Programs that open GL with dlopen get their functions from dlsym, so the shim wraps that too. */
#include <dlfcn.h>

#include "gl-shim/hooks.h"
#include "gl-shim/loader.h"
#include "gl-shim/shim.h"

/* Reached by a jump from dlsym(), so the return address is that of the program's call. */
static void *lookup_hooked(void *handle, const char *name)
{
	const void *caller = __builtin_return_address(0);
	void *symbol = loader_next_dlsym()(handle, name);

	/* Our own export must not make a probe for GL succeed, so ask what lies behind it. */
	if (symbol ? loader_is_shim(symbol) : handle == RTLD_DEFAULT) {
		symbol = loader_find_behind(name, caller);
		dlerror();
		/* A lookup that is bound to fail leaves the message that dlerror() should give. */
		if (!symbol)
			(void)dlvsym(RTLD_NEXT, name, "");
	}
	return symbol ? hook_wrap(hook_find(name), symbol) : NULL;
}

dlsym_fn *shim_route_dlsym(void *handle, const char *name);

/* RTLD_NEXT is how other interposers find what they wrap. It must give them the real thing. */
__attribute__((used)) dlsym_fn *shim_route_dlsym(void *handle, const char *name)
{
	return handle != RTLD_NEXT && hook_find(name) ? lookup_hooked : loader_next_dlsym();
}

/*
 * dlsym finds out who is asking from its return address. A wrapper that called it would change
 * what RTLD_NEXT and RTLD_DEFAULT mean to every library, so this one jumps.
 */
#if defined(__x86_64__)
__asm__(".pushsection .text\n"
	".globl dlsym\n"
	".type dlsym, @function\n"
	"dlsym:\n"
	"	.cfi_startproc\n"
	"	endbr64\n"
	"	sub $24, %rsp\n"
	"	.cfi_adjust_cfa_offset 24\n"
	"	mov %rdi, (%rsp)\n"
	"	mov %rsi, 8(%rsp)\n"
	"	call shim_route_dlsym\n"
	"	mov (%rsp), %rdi\n"
	"	mov 8(%rsp), %rsi\n"
	"	add $24, %rsp\n"
	"	.cfi_adjust_cfa_offset -24\n"
	"	jmp *%rax\n"
	"	.cfi_endproc\n"
	".size dlsym, . - dlsym\n"
	".popsection\n");
#else
/* The shim is always built with -O2, which makes this call a jump. */
SHIM_EXPORT void *dlsym(void *handle, const char *name)
{
	return shim_route_dlsym(handle, name)(handle, name);
}
#endif
