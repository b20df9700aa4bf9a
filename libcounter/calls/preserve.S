/* ctr_call_preserving(first, second, function): calls C from where no register may change. */
#include <cet.h>

	.text
	.globl ctr_call_preserving
	.hidden ctr_call_preserving
	.type ctr_call_preserving, @function
ctr_call_preserving:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	/* The nine registers that a C function may overwrite. */
	.irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	and $-16, %rsp
	call *%rdx
	lea -9 * 8(%rbp), %rsp
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbp
	pop %\register
	.endr
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size ctr_call_preserving, . - ctr_call_preserving

	.section .note.GNU-stack, "", @progbits
