/*
 * A program that treats its libraries badly. It counts host.turns once, takes the steps named on
 * its command line (see the table at the end), and prints the count that it sees.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libcounter.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "write/rseq.h"
#include "write/stripe.h"

CTR_DEFINE_COUNTER(turns, "Host", "Turns", "Starts at 1");
CTR_DEFINE_COUNTER(edges, "Host", "Edges", "Rises before main and after it");
CTR_DEFINE_COUNTER(never, "Host", "Never", "Is never updated");

/* The first runs before the constructors that define, and the last after the library's own. */
__attribute__((constructor(101))) static void before_all(void)
{
    CTR_ADD(edges, 1);
}

static void at_exit(void)
{
    CTR_ADD(edges, 10);
}

__attribute__((destructor(101))) static void after_all(void)
{
    CTR_ADD(edges, 100);
}

static void must(int succeeded, const char *what)
{
    if (!succeeded)
        err(2, "%s", what);
}

static struct ctr_counter *numbered(unsigned number)
{
    char letters[8] = "";

    for (char *at = letters; number; number /= 26)
        *at++ = 'a' + number % 26;
    return ctr_counter_define("Host", "Many", NULL, (const char *const[]){"n", letters, NULL});
}

/* Far past the first mapping. */
static void grow(void)
{
    errno = EDOM;
    for (unsigned number = 0; number < 5000; number++)
        ctr_counter_add(numbered(number), 1);
    ctr_histogram_observe(ctr_histogram_define("Host", "Sizes", NULL, NULL), 1);
    CTR_MARK("grown");
    must(errno == EDOM, "errno changed");
}

static void update(void)
{
    struct ctr_histogram *sizes = ctr_histogram_define("Host", "Sizes", NULL, NULL);

    for (int i = 0; i < 100000; i++) {
        CTR_INC(turns);
        ctr_histogram_observe(sizes, i);
    }
}

static void reuse_descriptors(void)
{
    for (int fd = 3; fd < 64; fd++)
        close(fd);
    for (int fd = 3; fd < 64; fd++)
        must(open("bystander", O_RDWR | O_CREAT, 0666) == fd, "bystander");
}

static void confine(void)
{
    must(chroot(".") == 0 && setuid(65534) == 0, "confine");
}

static void lock_memory(void)
{
    must(mlockall(MCL_CURRENT | MCL_FUTURE) == 0, "mlockall");
}

static void move_away(void)
{
    must(chdir("/") == 0 && clearenv() == 0, "move away");
}

static void become_daemon(void)
{
    must(daemon(1, 1) == 0, "daemon");
}

static void detach(void)
{
    errno = -ctr_detach();
    must(!errno, "ctr_detach");
}

static volatile sig_atomic_t handled;

static void on_alarm(int number)
{
    (void)number;
    ctr_counter_add(numbered(handled++), 1);
    CTR_INC(turns);
}

/* The handler defines and updates the very series that it interrupts. Prints the true count. */
static void interrupt(void)
{
    long own = 0;

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; handled < 2000; own++) {
        ctr_counter_add(numbered(handled), 1);
        CTR_INC(turns);
    }
    signal(SIGALRM, SIG_IGN);
    printf("%ld\n", own + handled);
}

/* As another library would: sections of its own, in glibc's area, between ours. */
static void use_rseq(void)
{
    long area = ctr_stripe_rseq_offset();
    uint64_t theirs = 0;

    for (int i = 0; i < 1000000; i++) {
        while (area && !ctr_rseq_add_on(area, ctr_rseq_cpu(area), &theirs, 1))
            continue;
        CTR_INC(turns);
    }
    must(!area || theirs == 1000000, "their count");
}

/* Writes its pid to the file "ready", and waits for SIGTERM. */
static void wait_for_signal(void)
{
    int ready;
    sigset_t wanted;
    int received;

    sigemptyset(&wanted);
    sigaddset(&wanted, SIGTERM);
    sigprocmask(SIG_BLOCK, &wanted, NULL);
    must((ready = open("ready", O_WRONLY | O_CREAT | O_TRUNC, 0666)) >= 0, "ready");
    dprintf(ready, "%d\n", getpid());
    close(ready);
    sigwait(&wanted, &received);
}

static void replace_self(void)
{
    execlp("true", "true", NULL);
}

static const struct step {
    const char *name;
    void (*take)(void);
} steps[] = {
    {"grow", grow},
    {"update", update},
    {"reuse-descriptors", reuse_descriptors},
    {"confine", confine},
    {"lock", lock_memory},
    {"move-away", move_away},
    {"daemon", become_daemon},
    {"detach", detach},
    {"interrupt", interrupt},
    {"rseq", use_rseq},
    {"wait", wait_for_signal},
    {"exec", replace_self},
    {0},
};

int main(int argc, char **argv)
{
    atexit(at_exit);
    CTR_INC(turns);
    for (int i = 1; i < argc; i++) {
        const struct step *step = steps;

        while (step->name && strcmp(step->name, argv[i]) != 0)
            step++;
        if (!step->name)
            errx(2, "bad step: %s", argv[i]);
        step->take();
    }
    printf("%lld\n", (long long)ctr_counter_get(CTR_HANDLE(turns)));
    return 0;
}
