/* The thread that renews leases. */
#include "ctr-trace/lease.h"

#include "common/base/clock.h"
#include "common/base/message.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct lease *leases;

static void extend(struct lease *lease, int64_t until)
{
    if (ctr_tracer_record_until(lease->tracer, until))
        lease->lapsed = true;
}

static void *renew_forever(void *unused)
{
    for (;;) {
        sleep_until(monotonic_clock() + CTR_TRACE_LEASE / 8);
        pthread_mutex_lock(&lock);
        for (struct lease *lease = leases; lease; lease = lease->next)
            extend(lease, wall_clock() + CTR_TRACE_LEASE);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void start_renewing(void)
{
    pthread_t thread;
    int code = pthread_create(&thread, NULL, renew_forever, NULL);

    if (code)
        die("cannot start a thread: %s", strerror(code));
    pthread_detach(thread);
}

void lease_begin(struct lease *lease, struct ctr_tracer *tracer, bool from_start)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool was_off = ctr_tracer_record_until(tracer, wall_clock() + CTR_TRACE_LEASE);

    pthread_once(&once, start_renewing);
    pthread_mutex_lock(&lock);
    *lease = (struct lease){.tracer = tracer, .lapsed = was_off && from_start, .next = leases};
    leases = lease;
    pthread_mutex_unlock(&lock);
}

void lease_end(struct lease *lease)
{
    struct lease **link = &leases;

    pthread_mutex_lock(&lock);
    while (*link != lease)
        link = &(*link)->next;
    *link = lease->next;
    pthread_mutex_unlock(&lock);
    extend(lease, 0);
}
