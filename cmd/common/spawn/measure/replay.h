/*
 * Gives each of several runs the same standard input. A file is rewound. What comes from a pipe or
 * a socket is recorded as the first run reads it, and replayed to the later ones. A terminal is
 * left alone.
 *
 * Nothing is read ahead of a command that shows no interest: standard input may be a pipe that
 * never ends, or one that our caller means to read on from.
 */
#ifndef COMMON_SPAWN_MEASURE_REPLAY_H
#define COMMON_SPAWN_MEASURE_REPLAY_H

#include <sys/types.h>

/* A zeroed one does nothing, as suits a single run. */
struct input_replay {
    enum { REPLAY_NOTHING, REPLAY_BY_SEEKING, REPLAY_FROM_RECORDING } method;
    off_t start;   /* where the file stood at first */
    int recording; /* a file in memory */
    int feeder;    /* a socket to the process that is feeding the current run */
    int input;     /* the current run's end of its pipe */
};

void replay_prepare(struct input_replay *replay);

/* Returns the descriptor that is to be the run's standard input. Signals must be held. */
int replay_begin_run(struct input_replay *replay);

/* Dies if the run's input was cut short because it could not be recorded. */
void replay_end_run(struct input_replay *replay);

#endif
