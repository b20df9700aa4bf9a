// prometheus-cpp's counter and histogram, held directly, with no look-up by label.
#include <prometheus/counter.h>
#include <prometheus/histogram.h>

#include "contest.h"

alignas(128) static prometheus::Counter counter;
alignas(128) static prometheus::Histogram histogram({1, 2, 4, 8, 16, 32, 64, 128, 256, 512});

CONTESTANT(increment, "prometheus-cpp", counter.Increment(), counter.Value());
CONTESTANT(observe, "prometheus-observe", histogram.Observe(turn & 1023),
           histogram.Collect().histogram.sample_count);
