/* Families, process gauges and values, beside the gauge that they are judged by. */
#include <libcounter.h>
#include <stdio.h>

#include "contest-labels.h"
#include "contest.h"

CTR_DEFINE_GAUGE(gauge, "Contest", "Gauge", "");
CTR_DEFINE_PROCESS_GAUGE(held, "Contest", "Held", "");
CTR_DEFINE_VALUE(value, "Contest", "Value", "");
CTR_DEFINE_COUNTER_FAMILY(small, "Contest", "Small", "Has 16 series", "method", "code");
CTR_DEFINE_COUNTER_FAMILY(large, "Contest", "Large", "Has 10,000 series", "method", "code");

const char *const contest_methods[METHODS] = {"GET", "POST", "PUT", "DELETE"};
char contest_codes[CODES][8];

__attribute__((constructor(101))) static void make_codes(void)
{
    for (int i = 0; i < CODES; i++)
        snprintf(contest_codes[i], sizeof contest_codes[i], "%d", 200 + i);
}

__attribute__((constructor)) static void fill_large_family(void)
{
    for (int i = 0; i < METHODS * CODES; i++)
        CTR_WITH(large, METHOD(i), contest_codes[i / METHODS]);
}

#define COUNT(family, code) ctr_counter_add(CTR_WITH(family, METHOD(turn), code), 1)

/* A lap is shorter than the way round all the series, so this goes on from one to the next. */
static inline void count_next(void)
{
    static uint64_t turn;

    turn++;
    COUNT(large, ANY_CODE(turn));
}

CONTESTANT(gauge, "gauge", CTR_INC(gauge), ctr_gauge_get(CTR_HANDLE(gauge)));
CONTESTANT(held, "process-gauge", CTR_INC(held), ctr_process_gauge_get(CTR_HANDLE(held)));
CONTESTANT(value, "value", CTR_SET(value, turn), -1);
CONTESTANT(small, "with", COUNT(small, FEW_CODE(turn)), -1);
CONTESTANT(few, "with-16-of-10000", COUNT(large, FEW_CODE(turn)), -1);
CONTESTANT(all, "with-all-10000", count_next(), -1);
