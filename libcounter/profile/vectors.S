/* ctr_call_keeping_vectors(task, context), for x86-64: see aside.h. */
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
	.globl ctr_call_keeping_vectors
	.hidden ctr_call_keeping_vectors
	.type ctr_call_keeping_vectors, @function
ctr_call_keeping_vectors:
	.cfi_startproc
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	/* cpuid overwrites rbx, which is the caller's. */
	push %rbx
	.cfi_offset %rbx, -24
	xchg %rdi, %rsi
	sub $AREA_SIZE, %rsp
	and $-64, %rsp

	mov features(%rip), %ecx
	test %ecx, %ecx
	jnz .Lfeatures_known
	mov $1, %eax
	cpuid
	mov %ecx, features(%rip)
.Lfeatures_known:
	test $OSXSAVE, %ecx
	jnz .Lhas_xsave

	fxsave (%rsp)
	call *%rsi
	fxrstor (%rsp)
	jmp .Ldone

.Lhas_xsave:
	/* xsave leaves most of the header as it finds it, and xrstor wants that zero. */
	.irp offset, 0, 8, 16, 24, 32, 40, 48, 56
	movq $0, HEADER + \offset(%rsp)
	.endr
	mov $COMPONENTS, %eax
	xor %edx, %edx
	xsave (%rsp)
	call *%rsi
	mov $COMPONENTS, %eax
	xor %edx, %edx
	xrstor (%rsp)

.Ldone:
	mov -8(%rbp), %rbx
	leave
	.cfi_def_cfa %rsp, 8
	ret
	.cfi_endproc
	.size ctr_call_keeping_vectors, . - ctr_call_keeping_vectors

	.section .note.GNU-stack, "", @progbits
