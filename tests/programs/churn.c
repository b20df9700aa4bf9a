/* The soak's writer: a server that recycles forked workers, a third of which crash.
 * usage: churn WORKERS COUNT exit|kill|_exit
 * Each counts COUNT events, and the server as many beside it. After the last worker, or on SIGTERM,
 * the server prints how many events there were, by its own arithmetic, and ends as told. */
#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <libcounter.h>

CTR_DEFINE_COUNTER(events, "Soak", "Events", "Events counted");
CTR_DEFINE_GAUGE(busy, "Soak", "Busy", "Processes that are counting");
CTR_DEFINE_HISTOGRAM(sizes, "Soak", "Sizes", "A value for each event");
CTR_DEFINE_TIMER(handling, "Soak", "Handling", "Time for each event");

static volatile sig_atomic_t stopping;

static void stop(int signal)
{
    stopping = signal;
}

static void count_events(long count, long worker)
{
    const char shard[] = {'0' + worker % 10, '\0'};
    struct ctr_counter *sharded = ctr_counter_define("Soak", "Sharded", "Events, by shard",
                                                     (const char *const[]){"shard", shard, NULL});

    CTR_INC(busy);
    for (long i = 0; i < count; i++) {
        CTR_SCOPE(handling);
        CTR_INC(events);
        CTR_OBSERVE(sizes, i);
        ctr_counter_add(sharded, 1);
    }
    CTR_DEC(busy);
}

static _Noreturn void end(const char *how)
{
    if (strcmp(how, "kill") == 0)
        raise(SIGKILL);
    if (strcmp(how, "_exit") == 0)
        _exit(0);
    exit(0);
}

static void run_worker(long count, long worker)
{
    pid_t pid = fork();

    if (pid < 0)
        err(1, "fork");
    if (pid == 0) {
        count_events(count, worker);
        end(worker % 3 ? "exit" : "kill");
    }
    count_events(count, worker + 1);
    waitpid(pid, NULL, 0);
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(2, "usage: churn WORKERS COUNT exit|kill|_exit");

    long most = atol(argv[1]), count = atol(argv[2]), workers = 0;

    sigaction(SIGTERM, &(struct sigaction){.sa_handler = stop, .sa_flags = SA_RESTART}, NULL);
    count_events(count, 0);
    for (; workers < most && !stopping; workers++) {
        run_worker(count, workers);
        usleep(50000);
    }
    dprintf(STDOUT_FILENO, "%ld\n", (2 * workers + 1) * count);
    end(argv[3]);
}
