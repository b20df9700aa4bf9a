/*
 * A simulated machine, for testing ctr-why's ranking: series of many sizes and habits, none of
 * which changes its habits unless a change is planted in it. The same seed gives the same machine.
 */
#ifndef TESTS_WHY_SIMULATION_H
#define TESTS_WHY_SIMULATION_H

#include "ctr-why/recording.h"

enum planted_change { TRIPLED_RATE, STOPPED_COUNTER, GROWN_TAIL, PLANTED_CHANGES };

/* A series' name is its number, in this form. Series N has the planted change N. */
#define SIMULATED_NAME "s%05zu"

struct simulation {
    uint64_t seed;
    size_t series;
    bool planted;
    bool calm; /* no series has bursts */
};

/* Records half an hour of baseline and five minutes of range, in steps of a minute. */
void simulate(struct recording *recording, struct simulation simulation);

#endif
