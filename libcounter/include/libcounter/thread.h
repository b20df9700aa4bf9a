/*
 * Part of <libcounter.h>: the add with one store, on x86-64. Not for direct use.
 *
 * A thread that counts often is given cells of its own, which no other thread or process writes. An
 * add to one is a single instruction, which a signal cannot split.
 *
 * The thread's struct ctr_thread leads to a table of its cells' addresses, and a handle's data is
 * an offset in every such table. An entry is NULL if there is no cell. All are in ctr_no_cells,
 * which is each thread's first table; and in any table once the process has forked, since the
 * kernel wipes them. So is the first entry, which serves every handle that has no offset yet.
 */
#ifndef LIBCOUNTER_THREAD_H
#define LIBCOUNTER_THREAD_H

#include "handle.h"

struct ctr_thread {
    const void *table;
    int32_t countdown; /* of updates that found no cell; below 0, the library looks into it */
    uint32_t visited;  /* the library's */
};

/*
 * Adds to the thread's own cell, or goes to a label. load_table puts the table in rax. It is loaded
 * each time, since a fiber may have changed threads.
 */
/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): they are parts of an asm */
#define CTR_THREAD_ADD_(load_table, where, handle, amount, no_cell)                                \
    __asm__ goto(load_table "\n\t"                                                                 \
                 "{movq (%%rax, %[entry]), %%rax|mov rax, [rax + %[entry]]}\n\t"                   \
                 CTR_ALIGN_JUMP_(9)                                                                \
                 "{testq %%rax, %%rax|test rax, rax}\n\t"                                          \
                 "jz %l[" #no_cell "]\n\t"                                                         \
                 "{addq %[by], (%%rax)|add qword ptr [rax], %[by]}"                                \
                 :                                                                                 \
                 : [thread] where, [by] "er"(amount),                                              \
                   [entry] "r"(__atomic_load_n(&(handle)->data, __ATOMIC_RELAXED))                 \
                 : "rax", "cc"                                                                     \
                 : no_cell)
/* NOLINTEND(bugprone-macro-parentheses) */

#define CTR_TABLE_AT_OFFSET_ "{movq %%fs:(%[thread]), %%rax|mov rax, fs:[%[thread]]}"
/* clang-format on */

/* thread is the offset of a struct ctr_thread from the thread pointer. False once it is due. */
CTR_INLINE_ int ctr_count_down_(intptr_t thread)
{
    __asm__ goto("{decl %%fs:8(%0)|dec dword ptr fs:[%0 + 8]}\n\t"
                 "js %l[due]"
                 :
                 : "r"(thread)
                 : "cc"
                 : due);
    return 1;
due:
    return 0;
}

#if defined(CTR_NO_THREAD_LOCAL)
#define CTR_THREAD_ 0

#elif !defined(__PIC__) || defined(__PIE__)
#define CTR_THREAD_ 1

/*
 * An executable has a struct ctr_thread of its own, whose offset is a constant. This defines it, in
 * a group that the linker keeps once, and only in files that count.
 */
CTR_INLINE_ intptr_t ctr_thread_offset_(void)
{
    intptr_t offset;

    __asm__ __volatile__(
        ".ifndef ctr_program_thread\n\t"
        ".pushsection .tdata.ctr, \"awTG\", @progbits, ctr_program_thread, comdat\n\t"
        ".weak ctr_program_thread\n\t"
        ".hidden ctr_program_thread\n\t"
        ".balign 16\n"
        "ctr_program_thread: .quad ctr_no_cells, 0\n\t"
        ".popsection\n\t"
        ".endif\n\t"
        "{leaq ctr_program_thread@tpoff, %0|lea %0, [ctr_program_thread@tpoff]}"
        : "=r"(offset));
    return offset;
}

CTR_INLINE_ int ctr_thread_add_(struct ctr_handle *handle, int64_t amount)
{
    CTR_THREAD_ADD_(
        "{movq %%fs:ctr_program_thread@tpoff, %%rax|mov rax, fs:[ctr_program_thread@tpoff]}",
        "i"(0), handle, amount, no_cell);
    return 1;
no_cell:
    return 0;
}

#elif defined(__GLIBC__)
#define CTR_THREAD_ 1

/* A shared library uses libcounter's. Only glibc lets that be loaded by dlopen(). */
CTR_INLINE_ intptr_t ctr_thread_offset_(void)
{
    intptr_t offset;

    __asm__("{movq ctr_library_thread@gottpoff(%%rip), %0|"
            "mov %0, [rip + ctr_library_thread@gottpoff]}"
            : "=r"(offset));
    return offset;
}

CTR_INLINE_ int ctr_thread_add_(struct ctr_handle *handle, int64_t amount)
{
    CTR_THREAD_ADD_(CTR_TABLE_AT_OFFSET_, "r"(ctr_thread_offset_()), handle, amount, no_cell);
    return 1;
no_cell:
    return 0;
}

#else
#define CTR_THREAD_ 0
#endif

#endif
