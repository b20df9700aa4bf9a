/* ctr_call_preserving(first, second, call): calls into C from where no register may change. */
#include <cet.h>

/* x87, SSE, AVX and AVX-512: what libc's string functions may touch. They end at byte 2,688. */
#define COMPONENTS 0xe7
#define AREA_SIZE 2688
#define HEADER 512
#define OSXSAVE (1 << 27)

	.bss
	.balign 4
/* CPUID's feature bits, or 0 before the first call: under a hypervisor, asking is slow. */
features:
	.long 0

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
	.irp register, rbx, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
	push %\register
	.endr
	.cfi_offset %rbx, -24
	mov %rdx, %r11
	sub $AREA_SIZE, %rsp
	and $-64, %rsp

	mov features(%rip), %ecx
	test %ecx, %ecx
	jnz 1f
	mov $1, %eax
	cpuid
	mov %ecx, features(%rip)
1:	test $OSXSAVE, %ecx
	jnz 2f

	fxsave (%rsp)
	call *%r11
	fxrstor (%rsp)
	jmp 3f

	/* xsave leaves most of the header as it finds it, and xrstor wants that zero. */
2:	.irp offset, 0, 8, 16, 24, 32, 40, 48, 56
	movq $0, HEADER + \offset(%rsp)
	.endr
	mov $COMPONENTS, %eax
	xor %edx, %edx
	xsave (%rsp)
	call *%r11
	mov $COMPONENTS, %eax
	xor %edx, %edx
	xrstor (%rsp)

3:	lea -80(%rbp), %rsp
	.irp register, r11, r10, r9, r8, rdi, rsi, rdx, rcx, rax, rbx, rbp
	pop %\register
	.endr
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size ctr_call_preserving, . - ctr_call_preserving

	.section .note.GNU-stack, "", @progbits
