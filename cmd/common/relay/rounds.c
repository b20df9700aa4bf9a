/* Rounds keep to the wall clock, as countd's samples do, and fall between those. */
#include "common/relay/relay.h"

#include "common/base/clock.h"
#include "common/base/message.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/signalfd.h>

int rounds_begin(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int stop = signalfd(-1, &signals, SFD_CLOEXEC);

    if (stop < 0)
        die("cannot wait for signals: %s", strerror(errno));
    return stop;
}

/* A round that raced with a sample would give one sample nothing, and the next twice as much. */
bool rounds_wait(int stop, int64_t interval)
{
    struct pollfd signal = {stop, POLLIN};
    int64_t offset = (interval < SECOND ? interval : SECOND) / 2;
    int64_t delay = interval - (wall_clock() - offset) % interval;

    return !poll_until(&signal, 1, monotonic_clock() + delay) && poll(&signal, 1, 0) == 0;
}
