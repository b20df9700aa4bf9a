/* Part of <libcounter.h>: the restartable add on x86-64. Not for direct use. */
#ifndef LIBCOUNTER_X86_64_H
#define LIBCOUNTER_X86_64_H

#include "handle.h"

/*
 * In the rseq area, cpu_id is at 4 and rseq_cs at 8. A section runs from label 1 to label 2, and
 * its last instruction is its only store. If the thread is preempted or signalled in it, the kernel
 * resumes at 4, which must follow glibc's signature. "?" keeps the pushed sections in the
 * function's COMDAT group. rseq_cs is cleared on every way out, since this code may be unloaded.
 */
#define CTR_RSEQ_BEGIN_                                                                            \
    ".pushsection .data.rel.ro.ctr_rseq, \"aw?\", @progbits\n\t"                                   \
    ".balign 32\n"                                                                                 \
    "3:\t.quad 0, 1f, 2f - 1f, 4f\n\t"                                                             \
    ".popsection\n\t"                                                                              \
    "leaq 3b(%%rip), %%rax\n\t"                                                                    \
    "movq %%rax, %%fs:8(%[area])\n"                                                                \
    "1:\tmovl %%fs:4(%[area]), %%eax\n\t"

#define CTR_RSEQ_END_                                                                              \
    "2:\tmovq $0, %%fs:8(%[area])\n\t"                                                             \
    ".pushsection .text.unlikely.ctr_rseq, \"ax?\", @progbits\n\t"                                 \
    ".byte 0x0f, 0xb9, 0x3d\n\t"                                                                   \
    ".long 0x53053053\n"                                                                           \
    "4:\tmovq $0, %%fs:8(%[area])\n\t"                                                             \
    "jmp %l[failed]\n\t"                                                                           \
    ".popsection"

/*
 * Compilers take an asm goto to write memory, and would load the handle at each turn of a loop. An
 * asm that names no memory can be hoisted: even past a test for NULL, so only of a known object.
 */
#define CTR_LOAD_(value, handle, field)                                                            \
    if (__builtin_object_size(handle, 2))                                                          \
        __asm__("movq %c2(%1), %0"                                                                 \
                : "=r"(value)                                                                      \
                : "r"(handle), "i"(offsetof(struct ctr_handle, field)));                           \
    else                                                                                           \
        (value) = (handle)->field

/* An unregistered thread's cpu_id is negative, and so as an unsigned number fails the bound. */
CTR_INLINE_ int ctr_rseq_add_(struct ctr_handle *handle, int64_t amount)
{
    intptr_t area;
    uintptr_t stride, cell, end;

    CTR_LOAD_(area, handle, rseq_offset);
    CTR_LOAD_(stride, handle, stride);
    CTR_LOAD_(cell, handle, cell);
    CTR_LOAD_(end, handle, end);
    if (__builtin_expect(!area, 0))
        return 0;
    __asm__ goto(CTR_RSEQ_BEGIN_ "imulq %[stride], %%rax\n\t"
                                 "addq %[cell], %%rax\n\t"
                                 "cmpq %[end], %%rax\n\t"
                                 "jae 4f\n\t"
                                 "addq %[amount], (%%rax)\n" CTR_RSEQ_END_
                 :
                 : [area] "r"(area), [stride] "r"(stride), [cell] "r"(cell), [end] "r"(end),
                   [amount] "er"(amount)
                 : "rax", "cc"
                 : failed);
    return 1;
failed:
    return 0;
}

#endif
