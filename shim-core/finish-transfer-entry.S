/*
 * Calls finish_transfer(), and returns as the interrupted system call would: with its result, and
 * with no other register changed but those that the kernel changes too.
 */
#include "common/protocol/transfer-rest.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cet.h>

	.text
	.globl	finish_transfer_entry
	.hidden	finish_transfer_entry, finish_transfer
	.type	finish_transfer_entry, @function
finish_transfer_entry:
	.cfi_startproc
	.cfi_def_cfa_offset TRANSFER_REST_FRAME_SIZE
#ifdef __x86_64__
	.cfi_offset %rip, -TRANSFER_REST_FRAME_SIZE
	pushf
	.cfi_adjust_cfa_offset 8
	push	%rbp
	.cfi_adjust_cfa_offset 8
	.cfi_rel_offset %rbp, 0
	mov	%rsp, %rbp
	.cfi_def_cfa_register %rbp
	.irp	name, rdi, rsi, rdx, r8, r9, r10
	push	%\name
	.endr
	and	$-16, %rsp
	lea	16(%rbp), %rdi
	call	finish_transfer
	lea	-48(%rbp), %rsp
	.irp	name, r10, r9, r8, rdx, rsi, rdi
	pop	%\name
	.endr
	pop	%rbp
	.cfi_def_cfa %rsp, TRANSFER_REST_FRAME_SIZE + 8
	.cfi_restore %rbp
	popf
	.cfi_adjust_cfa_offset -8
	/* A shadow stack would refuse a "ret", since there was no call. */
	mov	(%rsp), %rcx
	.cfi_register %rip, %rcx
	lea	TRANSFER_REST_FRAME_SIZE(%rsp), %rsp
	.cfi_def_cfa_offset 0
	notrack jmp *%rcx
#else
	.cfi_offset %eip, -TRANSFER_REST_FRAME_SIZE
	pushf
	.cfi_adjust_cfa_offset 4
	push	%ebp
	.cfi_adjust_cfa_offset 4
	.cfi_rel_offset %ebp, 0
	mov	%esp, %ebp
	.cfi_def_cfa_register %ebp
	push	%ecx
	push	%edx
	and	$-16, %esp
	sub	$12, %esp
	lea	8(%ebp), %eax
	push	%eax
	call	finish_transfer
	lea	-8(%ebp), %esp
	pop	%edx
	pop	%ecx
	pop	%ebp
	.cfi_def_cfa %esp, TRANSFER_REST_FRAME_SIZE + 4
	.cfi_restore %ebp
	popf
	.cfi_adjust_cfa_offset -4
	ret	$(TRANSFER_REST_FRAME_SIZE - 4)
#endif
	.cfi_endproc
	.size	finish_transfer_entry, . - finish_transfer_entry
#endif

	.section .note.GNU-stack, "", %progbits
