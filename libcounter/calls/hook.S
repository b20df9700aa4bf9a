/*
 * __fentry__, the hook of -pg -mfentry. It is ctr_site_find() and two adds to the thread's cells
 * (libcounter/thread.h), by hand, since a compiler would save every register that the rest needs.
 * The rest is in fentry.c. Like glibc's hook, it keeps every register but r11.
 */
#include <cet.h>
#include <features.h>

#include "calls/hook.h"

	.macro save register
	push %\register
	.cfi_adjust_cfa_offset 8
	.endm

	.macro restore register
	pop %\register
	.cfi_adjust_cfa_offset -8
	.endm

	.text
	.globl __fentry__
	.type __fentry__, @function
	.balign 64
__fentry__:
	.cfi_startproc
	_CET_ENDBR
	save rax
	save rdi
	mov 16(%rsp), %rax	/* in the function */
	mov 24(%rsp), %r11	/* in its caller */
	lea (%rax, %r11), %edi
	and $((HOOK_BUCKETS - 1) * 4), %edi
	lea ctr_sites(%rip), %rax
	mov (%rax, %rdi, 2), %rdi
	mov 16(%rsp), %rax
.Ltry_edge:
	test %rdi, %rdi
	jz .Lnew_edge
	cmp %rax, HOOK_FUNCTION(%rdi)
	jne .Lnext_edge
	cmp %r11, HOOK_CALLER(%rdi)
	jne .Lnext_edge
#ifdef __GLIBC__
	mov ctr_library_thread@gottpoff(%rip), %r11
	mov %fs:(%r11), %r11
	mov HOOK_ENTRIES_OFFSET(%rdi), %rax
	mov (%r11, %rax), %rax
	add HOOK_CALLS_OFFSET(%rdi), %r11
	mov (%r11), %r11
	test %rax, %rax
	jz .Lno_cell
	test %r11, %r11
	jz .Lno_cell
	addq $1, (%rax)
	addq $1, (%r11)
	.cfi_remember_state
	restore rdi
	restore rax
	ret
	.cfi_restore_state
#endif
.Lno_cell:
	call ctr_count_on_edge
.Ldone:
	.cfi_remember_state
	restore rdi
	restore rax
	ret
	.cfi_restore_state
.Lnext_edge:
	mov HOOK_NEXT(%rdi), %rdi
	jmp .Ltry_edge
.Lnew_edge:
	lea 16(%rsp), %rdi
	call ctr_count_on_new_edge
	jmp .Ldone
	.cfi_endproc
	.size __fentry__, . - __fentry__

	.section .note.GNU-stack, "", @progbits
