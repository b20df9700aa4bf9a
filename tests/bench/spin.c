/*
 * spin STEPS        does a fixed amount of work
 * spin load SEED    is busy and idle by turns, each for a random 20 to 500 ms, until it is killed
 */
#include <err.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static void work(long steps)
{
    uint64_t state = 1;

    for (long i = 0; i < steps; i++) {
        state = state * 6364136223846793005 + 1;
        __asm__ volatile("" : "+r"(state));
    }
}

static long milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static long random_turn(void)
{
    return 20 + lrand48() % 481;
}

int main(int argc, char **argv)
{
    if (argc == 2) {
        work(strtol(argv[1], NULL, 10));
        return 0;
    }
    if (argc != 3 || strcmp(argv[1], "load") != 0)
        errx(2, "bad arguments");
    srand48(strtol(argv[2], NULL, 10));
    for (;;) {
        for (long end = milliseconds() + random_turn(); milliseconds() < end;)
            work(10000);
        usleep(1000 * random_turn());
    }
}
