/* Makes spans of known length. Prints the median error of the long ones, in percent. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include <libcounter.h>

enum { LONG_SPANS = 9, EMPTY_SPANS = 1000000 };

CTR_DEFINE_TIMER(sleeping, "Bench", "Sleep", "Time to sleep");
CTR_DEFINE_TIMER(empty, "Bench", "Empty", "Time to do nothing");

static double now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static double error_of_long_span(void)
{
    double start = now();
    struct ctr_span span = CTR_START(sleeping);

    nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);

    double measured = CTR_STOP(span);

    return fabs(100 * (measured / (now() - start) - 1));
}

static int compare(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(void)
{
    double errors[LONG_SPANS];

    for (int i = 0; i < EMPTY_SPANS; i++) {
        struct ctr_span span = CTR_START(empty);

        CTR_STOP(span);
    }
    for (int i = 0; i < LONG_SPANS; i++)
        errors[i] = error_of_long_span();
    qsort(errors, LONG_SPANS, sizeof(*errors), compare);
    printf("%.6f\n", errors[LONG_SPANS / 2]);
    return 0;
}
