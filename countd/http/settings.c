/* Checks the values of the server's options. */
#include "http/settings.h"

#include <stddef.h>

int take_buckets(void *target, const char *value, struct ctr_error *error)
{
    int power = choose_word(value, (const char *const[]){"1", "2", "4", "8", "16", NULL}, error);

    if (power < 0)
        return power;
    *(unsigned *)target = 1U << power;
    return 0;
}
