/*
 * Makes the values of the labels "function" and "caller". They stay the same from one build and
 * one run to the next, so that counts can be compared: a compiler's copy of f, such as
 * f.constprop.0, is labelled f.
 */
#ifndef CTR_PROFILE_LABEL_H
#define CTR_PROFILE_LABEL_H

#include "format/name.h"
#include "profile/object.h"

#define CTR_LABEL_SIZE (CTR_MAX_LABEL + 1)

/* The label of what libc does with no other function on the stack. */
#define CTR_LIBC_LABEL "[libc]"

/* A function that was entered. With no symbol it is FILE+0xOFFSET. */
void ctr_label_callee(char text[CTR_LABEL_SIZE], struct ctr_location location);

/* Its caller. With no symbol it is [FILE], since an offset in libc differs between machines. */
void ctr_label_caller(char text[CTR_LABEL_SIZE], struct ctr_location location);

/*
 * The function that some work belongs to. It is labelled as a caller is, but that a piece which
 * the compiler split off, f.part, is f too.
 */
void ctr_label_whole_function(char text[CTR_LABEL_SIZE], struct ctr_location location);

/* Whether a file of this base name is part of the C library. */
bool ctr_is_libc(const char *file);

/* The same, or of C++'s or the compiler's. What these do counts in the function that calls them. */
bool ctr_is_runtime(const char *file);

#endif
