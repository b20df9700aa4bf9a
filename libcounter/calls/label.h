/* The values of the labels "function" and "caller": the same from one build and run to the next. */
#ifndef CTR_CALLS_LABEL_H
#define CTR_CALLS_LABEL_H

#include "format/name.h"

#include <stdint.h>

#define CTR_LABEL_SIZE (CTR_MAX_LABEL + 1)

/* With no symbol: FILE+0xOFFSET. */
void ctr_label_function(char text[CTR_LABEL_SIZE], uintptr_t address);

/* With no symbol: [FILE], since an offset in libc would differ between machines. */
void ctr_label_caller(char text[CTR_LABEL_SIZE], uintptr_t site);

#endif
