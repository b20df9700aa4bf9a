/* Counts the pins on the process's arena, across fork() too. */
#include "write/pin.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <unistd.h>

#include "write/atomic.h"
#include "write/identity.h"
#include "write/system.h"

#define NAP_NS 50000
#define FORBIDDEN INT_MIN

/* How many pins there are, or FORBIDDEN. */
static int pins;

unsigned ctr_moves;

/* The process that last called fork(). A child sets it to 0 when it drops that one's pins. */
static pid_t forking;

/* It sleeps, because yielding would never let a thread of lower real-time priority finish. */
static void nap(void)
{
    CTR_DEFER_CANCELLATION;
    int saved_errno = errno;

    nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
    errno = saved_errno;
}

void ctr_pin_arena(void)
{
    int seen = 0;

    while (!compare_and_swap(&pins, &seen, seen + 1))
        if (seen == FORBIDDEN) {
            nap();
            seen = 0;
        }
}

/* It stops at 0, because a fork from a signal handler drops the pin of the code it interrupted. */
void ctr_unpin_arena(void)
{
    int seen = 1;

    while (!compare_and_swap(&pins, &seen, seen - 1) && seen > 0)
        continue;
}

/* A fork pins the arena, or its child could get some views of one arena and some of another. */
static void before_fork(void)
{
    ctr_pin_arena();
    store_relaxed(&forking, ctr_process_id());
}

/* The threads that held the parent's pins do not exist in the child. */
static void drop_parents_pins(void)
{
    if (__atomic_exchange_n(&forking, 0, __ATOMIC_RELAXED))
        publish(&pins, 0);
}

static void after_fork_in_child(void)
{
    ctr_identity_note_fork();
    drop_parents_pins();
}

/* New pins are let in while it waits: one may be a signal handler's, on top of an earlier pin. */
void ctr_forbid_pins(void)
{
    /* The caller may be a child's fork handler that runs before ours. */
    pid_t parent = load_relaxed(&forking);

    if (parent && parent != getpid())
        drop_parents_pins();
    for (int none = 0; !compare_and_swap(&pins, &none, FORBIDDEN); none = 0)
        nap();
    publish_add(&ctr_moves, 1);
}

void ctr_allow_pins(void)
{
    publish_add(&ctr_moves, 1);
    publish(&pins, 0);
}

__attribute__((constructor)) static void watch_forks(void)
{
    pthread_atfork(before_fork, ctr_unpin_arena, after_fork_in_child);
}
