/* Makes spans in the patterns that ctr-trace is tested on. See the table at the end. */
#include <libcounter.h>

#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

CTR_DEFINE_TIMER(outer, "Spans", "Outer", "Holds others");
CTR_DEFINE_TIMER(inner, "Spans", "Inner", "Holds nothing");
CTR_DEFINE_TIMER(failed, "Spans", "Failed", "Started as another");

static long count;

static void empty_spans(long number)
{
    for (long i = 0; i < number; i++) {
        CTR_SCOPE(inner);
    }
}

static void burst(void)
{
    empty_spans(count);
}

static void *burst_thread(void *unused)
{
    burst();
    return unused;
}

static void on_alarm(int number)
{
    (void)number;
    CTR_SCOPE(outer);
}

static void family(void)
{
    pid_t child = fork();
    pthread_t threads[2];

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], NULL, burst_thread, NULL))
            errx(2, "cannot start a thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    signal(SIGALRM, SIG_IGN);
    if (child)
        waitpid(child, NULL, 0);
}

static void burst_in_child(pid_t child)
{
    if (!child) {
        burst();
        _exit(0);
    }
    waitpid(child, NULL, 0);
    printf("%d\n", child);
}

static void cloned(void)
{
    burst();
    printf("%d\n", getpid());
    burst_in_child(fork());
    burst_in_child(syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0));
}

static void *detach_often(void *unused)
{
    for (int i = 0; i < 20; i++) {
        usleep(1000);
        if (ctr_detach())
            errx(2, "cannot detach");
    }
    __atomic_store_n(&count, 0, __ATOMIC_RELAXED);
    return unused;
}

static void restless(void)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, detach_often, NULL))
        errx(2, "cannot start a thread");
    while (__atomic_load_n(&count, __ATOMIC_RELAXED)) {
        empty_spans(100);
        usleep(1);
    }
    pthread_join(thread, NULL);
    CTR_SCOPE(outer);
}

static void nested(void)
{
    for (int i = 0; i < 3; i++) {
        CTR_SCOPE(outer);
        burst();
    }
}

static void crossed(void)
{
    struct ctr_span first = CTR_START(outer);

    usleep(1000);
    struct ctr_span second = CTR_START(inner), third = CTR_START(inner);

    usleep(1000);
    CTR_STOP(first);
    usleep(1000);
    CTR_STOP_AS(second, failed);
    CTR_CANCEL(third);
}

static void rare(void)
{
    empty_spans(count / 2);
    {
        CTR_SCOPE(inner);
        usleep(300000);
    }
    empty_spans(count / 2);
}

static void paced(void)
{
    struct timespec next;

    clock_gettime(CLOCK_MONOTONIC, &next);
    for (long i = 0; i < count; i += 1000) {
        empty_spans(1000);
        next.tv_nsec += 1000000;
        next.tv_sec += next.tv_nsec / 1000000000;
        next.tv_nsec %= 1000000000;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
    }
}

static void detached(void)
{
    burst();
    if (ctr_detach())
        errx(2, "cannot detach");
    burst();
}

/* It waits for a line on stdin before each burst, and says when that is done. */
static void prompted(void)
{
    char line[16];

    while (puts("done") >= 0 && !fflush(stdout) && fgets(line, sizeof line, stdin))
        burst();
}

static const struct pattern {
    const char *name;
    void (*make)(void);
} patterns[] = {
    {"burst", burst},
    {"family", family},     /* 2 processes of 2 threads each, and a signal handler */
    {"nested", nested},     /* 3 outer spans, each around a burst */
    {"crossed", crossed},   /* two that overlap, and one that is cancelled */
    {"rare", rare},         /* one slow span amid the burst */
    {"paced", paced},       /* a million a second */
    {"detached", detached}, /* a burst in each of two arenas */
    {"cloned", cloned}, /* a burst here, after fork() and after a bare clone(); prints the pids */
    {"restless", restless}, /* spans while another thread detaches, and then an outer one */
    {"prompted", prompted},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 3 && i < sizeof patterns / sizeof *patterns; i++) {
        if (!strcmp(argv[1], patterns[i].name)) {
            count = strtol(argv[2], NULL, 10);
            patterns[i].make();
            return 0;
        }
    }
    errx(2, "usage: spans PATTERN COUNT");
}
