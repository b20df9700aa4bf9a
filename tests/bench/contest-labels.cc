// prometheus-cpp's look-up of a counter by two labels, and its increment.
#include <prometheus/counter.h>
#include <prometheus/family.h>

#include "contest-labels.h"
#include "contest.h"

static prometheus::Family<prometheus::Counter> requests("requests", "", {});

static inline void count(const char *method, const char *code)
{
    requests.Add({{"method", method}, {"code", code}}).Increment();
}

CONTESTANT(with, "prometheus-cpp", count(METHOD(turn), FEW_CODE(turn)), -1);
