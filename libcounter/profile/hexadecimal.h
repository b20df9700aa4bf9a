/* Writes a number in hexadecimal, where stdio may not be used. */
#ifndef CTR_PROFILE_HEXADECIMAL_H
#define CTR_PROFILE_HEXADECIMAL_H

#include <stdint.h>

#define CTR_HEXADECIMAL_SIZE 17 /* with the NUL */

/* As stpcpy() does, it returns the place of the NUL that it wrote. */
static inline char *ctr_write_hexadecimal(char *text, uint64_t number)
{
    if (number >= 16)
        text = ctr_write_hexadecimal(text, number / 16);
    text[0] = "0123456789abcdef"[number % 16];
    text[1] = '\0';
    return text + 1;
}

#endif
