/* libdazzle's counter. Built twice, with and without DZL_HAVE_RDTSCP. */
#include <dazzle.h>

#include "contest.h"

#ifdef DZL_HAVE_RDTSCP
#define NAME "libdazzle-rdtscp"
#else
#define NAME "libdazzle"
#endif

DZL_DEFINE_COUNTER(turns, "Bench", NAME, "Turns of the loop")
CONTESTANT(dazzle, NAME, DZL_COUNTER_INC(turns), dzl_counter_get(&turns_ctr));
