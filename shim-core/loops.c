/* Gives each thread that ends frames a loop, which passes to another thread when it exits. */
#include "shim-core/loops.h"

#include "shim-core/frames.h"
#include "shim-core/sandbox.h"
#include "shim-core/shim.h"

#define NAMED_LOOP (UINT64_C(3) << 62)

static atomic_flag is_taken[SHIM_WINDOWS_MAX];
static _Thread_local uint64_t own;

static void release(void *unused)
{
	if (own)
		unclaim(&is_taken[own - FIRST_LOOP]);
	own = 0;
}

AT_THREAD_EXIT(release)

static void keep(uint64_t loop)
{
	own = loop;
	/* Under a seccomp filter the loop stays taken, since pthread_once() calls futex. */
	SYSTEM_CALLS_OR_RETURN();
	call_at_thread_exit();
}

/* Threads beyond the limit share the last loop. */
static RARE_CODE void take_first_free(void)
{
	unsigned int i = 0;

	while (i < SHIM_WINDOWS_MAX - 1 && !try_claim(&is_taken[i]))
		i++;
	keep(FIRST_LOOP + i);
}

uint64_t loop_of_thread(uint64_t *shared)
{
	if (shared && *shared) {
		/* The thread that began it may be gone, and no other loop must get its place. */
		if (!own && try_claim(&is_taken[*shared - FIRST_LOOP]))
			keep(*shared);
		return *shared;
	}
	if (!own)
		take_first_free();
	if (shared)
		*shared = own;
	return own;
}

/* FNV-1a. */
uint64_t loop_named(const char *name)
{
	uint64_t hash = UINT64_C(0xCBF29CE484222325);

	for (size_t i = 0; i < REGION_NAME_SIZE - 1 && name[i]; i++)
		hash = (hash ^ (unsigned char)name[i]) * UINT64_C(0x100000001B3);
	return NAMED_LOOP | hash;
}

static void forget_parent(void)
{
	for (size_t i = 0; i < SHIM_WINDOWS_MAX; i++)
		if (FIRST_LOOP + i != own)
			unclaim(&is_taken[i]);
}

AFTER_FORK(forget_parent)
