/*
 * ctr_call_on_stack(task, context, top): calls task(context) on another stack. The frame pointer
 * holds the way back, and lets a debugger walk from the one stack to the other.
 */
#if defined(__x86_64__)
#include <cet.h>

	.text
	.globl ctr_call_on_stack
	.hidden ctr_call_on_stack
	.type ctr_call_on_stack, %function
ctr_call_on_stack:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	mov %rdx, %rsp
	xchg %rdi, %rsi
	call *%rsi
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size ctr_call_on_stack, . - ctr_call_on_stack

#elif defined(__aarch64__)

	.text
	.balign 4
	.globl ctr_call_on_stack
	.hidden ctr_call_on_stack
	.type ctr_call_on_stack, %function
ctr_call_on_stack:
	.cfi_startproc
	stp x29, x30, [sp, -16]!
	.cfi_def_cfa_offset 16
	.cfi_offset x29, -16
	.cfi_offset x30, -8
	mov x29, sp
	.cfi_def_cfa_register x29
	mov sp, x2
	mov x2, x0
	mov x0, x1
	blr x2
	mov sp, x29
	ldp x29, x30, [sp], 16
	.cfi_def_cfa sp, 0
	.cfi_restore x29
	.cfi_restore x30
	ret
	.cfi_endproc
	.size ctr_call_on_stack, . - ctr_call_on_stack

#endif

	.section .note.GNU-stack, "", %progbits
