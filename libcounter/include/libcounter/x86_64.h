/* Part of <libcounter.h>: the restartable add on x86-64. Not for direct use. */
#ifndef LIBCOUNTER_X86_64_H
#define LIBCOUNTER_X86_64_H

#include "handle.h"

/*
 * In the rseq area, cpu_id is at 4 and rseq_cs at 8. A section runs from label 1 to label 2, and
 * its last instruction is its only store. If the thread is preempted or signalled in it, the kernel
 * resumes at 4, which must follow glibc's signature.
 *
 * 4 is inside the function, where debuggers and unwinders know their way, and needs no jump around
 * it: CTR_NO_RSEQ_ is the signature, so the test for it serves. After an abort its flags are stale,
 * and it either fails or tries again; both are right. The xor makes it fail after an abort at 1,
 * which is where a debugger's single step would otherwise come back to for ever.
 *
 * Each instruction is in both dialects, for -masm=intel.
 */
#define CTR_RSEQ_BEGIN_                                                                            \
    CTR_RSEQ_DESCRIPTOR_                                                                           \
    "{cmpq $0x53053053, %[area]|cmp %[area], 0x53053053}\n"                                        \
    "4:\tje %l[failed]\n\t"                                                                        \
    "{xorl %%eax, %%eax|xor eax, eax}\n\t"                                                         \
    "{leaq 3b(%%rip), %%rax|lea rax, [rip + 3b]}\n\t"                                              \
    "{movq %%rax, %%fs:8(%[area])|mov fs:[%[area] + 8], rax}\n"                                    \
    "1:\t{movl %%fs:4(%[area]), %%eax|mov eax, fs:[%[area] + 4]}\n\t"

#define CTR_RSEQ_END_ "2:\t" CTR_RSEQ_CLEAR_

/* rseq_cs is cleared on every way out, since this code may be unloaded. */
#define CTR_RSEQ_CLEAR_ "{movq $0, %%fs:8(%[area])|mov qword ptr fs:[%[area] + 8], 0}"

CTR_INLINE_ void ctr_rseq_clear_(intptr_t area)
{
    if (area != CTR_NO_RSEQ_)
        __asm__ __volatile__(CTR_RSEQ_CLEAR_ : : [area] "r"(area));
}

/*
 * Compilers take an asm goto to write memory, and would load the handle at each turn of a loop. An
 * asm that names no memory can be hoisted: even past a test for NULL, or the stores that fill in
 * the handle. So it is only for a static one, which is whole from the moment it is loaded.
 */
#define CTR_LOAD_(value, handle, field, is_static)                                                 \
    if (is_static)                                                                                 \
        __asm__("{movq %c2(%1), %0|mov %0, [%1 + %c2]}"                                            \
                : "=r"(value)                                                                      \
                : "r"(handle), "i"(offsetof(struct ctr_handle, field)));                           \
    else                                                                                           \
        (value) = (handle)->field

/* An unregistered thread's cpu_id is negative, and so as an unsigned number fails the bound. */
CTR_INLINE_ int ctr_rseq_add_(struct ctr_handle *handle, int64_t amount, int is_static)
{
    intptr_t area;
    uintptr_t cell, end;

    CTR_LOAD_(area, handle, rseq_offset, is_static);
    CTR_LOAD_(cell, handle, cell, is_static);
    CTR_LOAD_(end, handle, end, is_static);
    __asm__ goto(CTR_RSEQ_BEGIN_
                 "{shlq %[bits], %%rax|shl rax, %[bits]}\n\t"
                 "{addq %[cell], %%rax|add rax, %[cell]}\n\t"
                 "{cmpq %[end], %%rax|cmp rax, %[end]}\n\t"
                 "jae %l[failed]\n\t"
                 "{addq %[amount], (%%rax)|add qword ptr [rax], %[amount]}\n" CTR_RSEQ_END_
                 :
                 : [area] "r"(area), [bits] "i"(CTR_STRIPE_BITS_), [cell] "r"(cell), [end] "r"(end),
                   [amount] "er"(amount)
                 : "rax", "cc"
                 : failed);
    return 1;
failed:
    ctr_rseq_clear_(area);
    return 0;
}

#endif
