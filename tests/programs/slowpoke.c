/*
 * Races threads for the places of a timer's slowest spans, and waits to be killed.
 *
 *     slowpoke plant   ten million spans, of which three are slow; then it prints those three
 *     slowpoke churn   without end, spans that are mostly slower than all before them
 *
 * Each note is one letter repeated, and the letter tells the thread, so a torn note shows. Each
 * thread prints its id and its note.
 */
#include <libcounter.h>

#include <err.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

CTR_DEFINE_TIMER(request, "Web", "Request", "Time to answer");

enum { THREADS = 4, SPANS = 10000000, PLANTED = 3, NOTE_LENGTH = 90 };

static struct worker {
    pthread_t thread;
    int number;
    char note[NOTE_LENGTH + 1];
} workers[THREADS];

static pthread_barrier_t halfway;

static void introduce(const struct worker *worker)
{
    printf("thread %ld %s\n", syscall(SYS_gettid), worker->note);
}

static void run_quick_spans(const struct worker *worker, int count)
{
    for (int i = 0; i < count; i++) {
        struct ctr_span span = CTR_START(request);

        CTR_STOP_NOTED(span, worker->note);
    }
}

/*
 * A planted span is open from before any quick span of the first half until after all of them, and
 * a while more. So none of those is slower, however long the machine keeps it waiting.
 */
static void *plant(void *argument)
{
    const struct worker *worker = argument;
    struct ctr_span slow = {0};
    char note[32];

    introduce(worker);
    if (worker->number < PLANTED)
        slow = CTR_START(request);
    pthread_barrier_wait(&halfway);
    run_quick_spans(worker, SPANS / THREADS / 2);
    pthread_barrier_wait(&halfway);
    if (worker->number < PLANTED) {
        nanosleep(&(struct timespec){1, 0}, NULL);
        snprintf(note, sizeof note, "GET /slow/%d", worker->number);
        printf("planted %ld %" PRId64 " %s\n", syscall(SYS_gettid), CTR_STOP_NOTED(slow, note),
               note);
    }
    run_quick_spans(worker, SPANS / THREADS / 2);
    return NULL;
}

/* A span that is stopped as a copy of one old one is slower each time, so each takes a place. */
static void *churn(void *argument)
{
    const struct worker *worker = argument;
    const struct ctr_span old = CTR_START(request);

    introduce(worker);
    for (;;) {
        struct ctr_span span = old;

        CTR_STOP_NOTED(span, worker->note);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc != 2 || (strcmp(argv[1], "plant") != 0 && strcmp(argv[1], "churn") != 0))
        errx(2, "usage: slowpoke plant|churn");
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_barrier_init(&halfway, NULL, THREADS);
    for (int i = 0; i < THREADS; i++) {
        workers[i].number = i;
        memset(workers[i].note, 'a' + i, NOTE_LENGTH);
        if (pthread_create(&workers[i].thread, NULL, *argv[1] == 'p' ? plant : churn, &workers[i]))
            errx(2, "cannot start a thread");
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    puts("done");
    for (;;)
        pause();
}
