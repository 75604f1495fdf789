/*
 * The entry points. A stub only names its slot. The code that it jumps to counts the call and
 * jumps on to the slot's target, so arguments, results and the return address are never touched
 * and one piece of code serves every signature. In C:
 *
 *	if (return_address - slot->callers >= slot->fast_span || !shim_thread.counts)
 *		goto *shim_enter_slowly(slot, return_address);
 *	shim_thread.counts[slot->counter]++;
 *	shim_thread.real = slot->real;
 *	goto *slot->target;
 *
 * dlsym is here too. It finds out who is asking from its return address, so a wrapper that called
 * it would change what RTLD_NEXT and RTLD_DEFAULT mean to every library. This one jumps.
 */
#include "gl-shim/entry.h"

	.text
	.hidden shim_slots, shim_thread, shim_enter_slowly, shim_route_dlsym

	.macro function name
	.p2align 4
	.type \name, %function
\name:
	.cfi_startproc
	.endm

	.macro end name
	.cfi_endproc
	.size \name, . - \name
	.endm

#if defined(__x86_64__)
#include "gl-shim/entry-x86_64.inc"
#elif defined(__i386__)
#include "gl-shim/entry-i386.inc"
#elif defined(__aarch64__)
#include "gl-shim/entry-aarch64.inc"
#else
#error "the shim has no entry code for this architecture"
#endif

	.globl dlsym

	.macro export name, index
	.globl \name
	.type \name, %function
\name:
	stub \index
	.size \name, . - \name
	.p2align 4
	.endm

	.globl shim_stubs
	.hidden shim_stubs
function shim_stubs
#include "gl-shim/exports.inc"
	.set .Lindex, FUNCTIONS
	.rept SLOTS - FUNCTIONS
	stub .Lindex
	.p2align 4
	.set .Lindex, .Lindex + 1
	.endr
	.cfi_endproc

	.section .note.GNU-stack, "", %progbits
