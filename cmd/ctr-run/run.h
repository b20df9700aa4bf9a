/* One run of the command. */
#ifndef CTR_RUN_RUN_H
#define CTR_RUN_RUN_H

#include "ctr-run/family.h"
#include "ctr-run/meter.h"

/* As timeout(1) and env(1) have them. */
enum { EXIT_STOPPED = 124, EXIT_FAILED = 125, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Holds no pointer: it is sent to the collector. */
struct outcome {
    int status;   /* as wait() gives it */
    bool stopped; /* by --stop-after */
    bool last;    /* no run follows */
    int64_t wall_time;
    struct usage usage;
    struct measurement measurements[MAX_EVENTS];
};

/* Runs it, with its arenas in directory. Dies if it cannot be started. Signals must be held. */
void run_command(char **command, const struct events *events, const char *directory,
                 struct outcome *outcome);

#endif
