/* The first call from a site: names both ends, defines their series, and adds the edge. */
#include "calls/edge.h"

#include "calls/label.h"
#include "calls/memory.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

struct ctr_edge *ctr_edge_table[CTR_EDGE_BUCKETS];

/*
 * Set while this thread adds an edge, so that an instrumented strlen or mmap does not recurse.
 * Any other TLS model may allocate.
 */
static _Thread_local __attribute__((tls_model("initial-exec"))) volatile sig_atomic_t adding;

static bool constructed;

__attribute__((constructor)) static void note_construction(void)
{
    constructed = true;
}

static void define_series(struct ctr_edge *edge)
{
    char function[CTR_LABEL_SIZE], caller[CTR_LABEL_SIZE];

    ctr_label_function(function, edge->function);
    ctr_label_caller(caller, edge->site);
    edge->entries = ctr_counter_define("Calls", "Entries", "Times the function was entered",
                                       (const char *const[]){"function", function, NULL});
    edge->edges =
        ctr_counter_define("Calls", "Edges", "Times the caller called the function",
                           (const char *const[]){"caller", caller, "function", function, NULL});
}

/* Two threads may both add an edge. They get the same counters, so either copy will do. */
static void publish(const struct ctr_edge *draft)
{
    struct ctr_edge **bucket = ctr_edge_bucket(draft->function, draft->site);
    struct ctr_edge *edge = ctr_calls_allocate(sizeof(*edge));

    if (!edge)
        return;
    *edge = *draft;
    while (!__atomic_compare_exchange_n(bucket, &edge->next, edge, true, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
        continue;
}

static void add_and_count(uintptr_t function, uintptr_t site)
{
    struct ctr_edge edge = {function, site};
    int saved_errno = errno, cancel_state;

    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    define_series(&edge);
    publish(&edge);
    ctr_counter_add(edge.entries, 1);
    ctr_counter_add(edge.edges, 1);
    pthread_setcancelstate(cancel_state, NULL);
    errno = saved_errno;
}

void ctr_edge_count_new(uintptr_t function, uintptr_t site)
{
    sigset_t all, before;

    /* An ifunc resolver runs before libc has the environment, which says where the arena goes. */
    if ((!constructed && !environ) || adding)
        return;
    /* A handler's calls must not be taken for our own. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    adding = 1;
    add_and_count(function, site);
    adding = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
