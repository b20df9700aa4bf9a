/*
 * Counts, observes and defines without rest, until it is killed. Each add carries into the high
 * half of its cell, so that a torn value is no multiple of STEP.
 */
#include <libcounter.h>

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define STEP 0xffffffff
#define MAX_DEFINED 1500

CTR_DEFINE_COUNTER(steps, "Busy", "Steps", "A multiple of 2^32 - 1");
CTR_DEFINE_HISTOGRAM(sizes, "Busy", "Sizes", "From 10 to 1009");

static void *update(void *unused)
{
    for (;; usleep(100)) {
        for (int i = 0; i < 1000; i++)
            CTR_OBSERVE(sizes, 10 + i);
        for (int i = 0; i < 3; i++)
            CTR_ADD(steps, STEP);
    }
    return unused;
}

int main(void)
{
    pthread_t thread;
    char title[16];

    for (int i = 0; i < 2; i++)
        if (pthread_create(&thread, NULL, update, NULL))
            errx(2, "cannot start a thread");
    for (int i = 0; i < MAX_DEFINED; i++, usleep(300)) {
        snprintf(title, sizeof title, "c%d", i);
        ctr_counter_add(ctr_counter_define("Late", title, NULL, NULL), 1);
    }
    pause();
    return 0;
}
