/*
 * A program with calls of a known number, which the tests build with libcounter-calls. It checks
 * its own arguments and errno, and prints how many signals it handled.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define THREADS 4
#define ROUNDS 200000

/* Keeps a function, and the calls of it, from being optimised away. */
#define REAL __attribute__((noinline))
#define EFFECT() __asm__ volatile("" : : : "memory")
#define CHECK(condition) ((condition) ? (void)0 : (puts(#condition), exit(1)))

static long handled;

REAL static void leaf(void)
{
    EFFECT();
}

REAL static void handler(int number)
{
    (void)number;
    leaf();
    __atomic_fetch_add(&handled, 1, __ATOMIC_RELAXED);
}

/* These three are visible, so that their arguments are passed as the ABI says. */
long integers(long a, long b, long c, long d, long e, long f, long g);
double reals(double a, double b, double c, double d, double e, double f, double g, double h);
double variadic(int count, ...);

REAL long integers(long a, long b, long c, long d, long e, long f, long g)
{
    EFFECT();
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g;
}

REAL double reals(double a, double b, double c, double d, double e, double f, double g, double h)
{
    EFFECT();
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h;
}

REAL double variadic(int count, ...)
{
    va_list arguments;
    double sum = 0;

    va_start(arguments, count);
    while (count--)
        sum += va_arg(arguments, double);
    va_end(arguments);
    EFFECT();
    return sum;
}

REAL static void *work(void *unused)
{
    for (long i = 0; i < ROUNDS; i++) {
        double x = (double)i;

        errno = EDOM;
        leaf();
        CHECK(integers(i, i + 1, i + 2, i + 3, i + 4, i + 5, i + 6) == 28 * i + 112);
        CHECK(reals(x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7) == 36 * x + 168);
        CHECK(variadic(3, x, x + 1, x + 2) == 3 * x + 3);
        CHECK(errno == EDOM);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[THREADS];
    struct itimerval often = {{0, 200}, {0, 200}};
    sigset_t alarm;
    int status = 0;

    signal(SIGALRM, handler);
    raise(SIGALRM);
    setitimer(ITIMER_REAL, &often, NULL);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, work, NULL) == 0);
    /* From here on, the signals interrupt the workers. */
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    if (fork() == 0)
        _exit(work(NULL) != NULL);
    wait(&status);
    printf("%ld\n", handled);
    return status != 0;
}
