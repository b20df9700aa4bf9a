/* A queue of jobs, and the thread that does them. */
#include "common/history/store/saver.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { STACK_SIZE = 512 << 10 };

struct saver {
    struct store_file *file;
    pthread_t thread;
    int signal;

    pthread_mutex_t lock; /* of all that follows */
    pthread_cond_t changed;
    struct save_job *first, **end;
    struct save_progress progress;
    bool stopping;
};

/* If it fails. A checkpoint that was only to shorten the journal may, and the journal go on. */
static bool loses_commit(const struct save_job *job)
{
    return job->type != SAVE_CHECKPOINT || job->follows_gap;
}

/* Returns 1 if the job's commit is now in the file; 0 if not; or a negative errno. */
static int do_job(struct store_file *file, const struct save_job *job, bool needs_checkpoint)
{
    int result;

    if (job->type == SAVE_CHECKPOINT)
        result = file_checkpoint(file, &job->records, &job->blocks);
    else if (needs_checkpoint || !file_check(file) || job->type == SAVE_NOTHING)
        return 0;
    else
        result = file_append(file, &job->records, job->type == SAVE_ENTRY_AND_SYNC);
    if (result < 0 && (needs_checkpoint || loses_commit(job)))
        file_mark_behind(file);
    return result < 0 ? result : 1;
}

static void note_result(struct save_progress *progress, const struct store_file *file,
                        const struct save_job *job, int result)
{
    if (result > 0) {
        progress->serial = job->serial;
        progress->time = job->time;
        progress->failure = 0;
        progress->needs_checkpoint = false;
    } else if (result < 0) {
        progress->failures++;
    }
    if (!file->is_current || (result < 0 && loses_commit(job)))
        progress->needs_checkpoint = true;
    if (result < 0 && progress->needs_checkpoint)
        progress->failure = -result;
    progress->journal_size = file->journal.size;
    progress->checkpoint_size = file->checkpoint_size;
    progress->checkpoints += job->type == SAVE_CHECKPOINT;
    progress->waiting--;
    progress->waiting_bytes -= job->records.count;
}

static void free_contents(struct save_job *job)
{
    each_item(each, job->blocks)
        block_release(each.block);
    free(job->blocks.items);
    free(job->records.items);
}

/* The next job, or NULL once there will be no more. The lock must be held. */
static struct save_job *await_job(struct saver *saver)
{
    while (!saver->first && !saver->stopping)
        pthread_cond_wait(&saver->changed, &saver->lock);
    struct save_job *job = saver->first;

    if (job)
        saver->first = job->next;
    if (!saver->first)
        saver->end = &saver->first;
    return job;
}

static void *run(void *argument)
{
    struct saver *saver = argument;

    pthread_mutex_lock(&saver->lock);
    for (struct save_job *job; (job = await_job(saver)); free(job)) {
        bool needs_checkpoint = saver->progress.needs_checkpoint;

        pthread_mutex_unlock(&saver->lock);
        int result = do_job(saver->file, job, needs_checkpoint);
        uint64_t room = job->type == SAVE_NOTHING ? file_room(saver->file) : 0;

        free_contents(job);
        pthread_mutex_lock(&saver->lock);
        if (room)
            saver->progress.room = room;
        note_result(&saver->progress, saver->file, job, result);
        pthread_cond_broadcast(&saver->changed);
        eventfd_write(saver->signal, 1);
    }
    pthread_mutex_unlock(&saver->lock);
    return NULL;
}

/* Returns 0 or an errno. Signals are for the event loop, so the thread starts with all blocked. */
static int start_thread(struct saver *saver)
{
    pthread_attr_t attributes;
    sigset_t all, before;

#ifdef __GLIBC__
    /* A heap of its own would take 64 MiB of address space, and keep what it has freed. */
    mallopt(M_ARENA_MAX, 1);
#endif
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&saver->thread, &attributes, run, saver);

    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    return code;
}

struct saver *saver_start(struct store_file *file, int64_t time)
{
    struct saver *saver = allocate(1, sizeof(*saver));

    *saver = (struct saver){.file = file,
                            .signal = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .changed = PTHREAD_COND_INITIALIZER,
                            .end = &saver->first,
                            .progress = {.time = time,
                                         .journal_size = file->journal.size,
                                         .checkpoint_size = file->checkpoint_size,
                                         .needs_checkpoint = !file->is_current}};
    int code = saver->signal < 0 ? errno : start_thread(saver);

    if (!code)
        return saver;
    if (saver->signal >= 0)
        close(saver->signal);
    free(saver);
    errno = code;
    return NULL;
}

void saver_submit(struct saver *saver, struct save_job job)
{
    struct save_job *queued = allocate(1, sizeof(*queued));

    *queued = job;
    pthread_mutex_lock(&saver->lock);
    *saver->end = queued;
    saver->end = &queued->next;
    saver->progress.waiting++;
    saver->progress.waiting_bytes += job.records.count;
    pthread_mutex_unlock(&saver->lock);
    pthread_cond_broadcast(&saver->changed);
}

struct save_progress saver_progress(struct saver *saver)
{
    pthread_mutex_lock(&saver->lock);
    struct save_progress progress = saver->progress;

    pthread_mutex_unlock(&saver->lock);
    return progress;
}

int saver_signal(const struct saver *saver)
{
    return saver->signal;
}

void saver_wait(struct saver *saver)
{
    pthread_mutex_lock(&saver->lock);
    while (saver->progress.waiting)
        pthread_cond_wait(&saver->changed, &saver->lock);
    pthread_mutex_unlock(&saver->lock);
}

void saver_stop(struct saver *saver)
{
    if (!saver)
        return;
    pthread_mutex_lock(&saver->lock);
    saver->stopping = true;
    pthread_mutex_unlock(&saver->lock);
    pthread_cond_broadcast(&saver->changed);
    pthread_join(saver->thread, NULL);
    close(saver->signal);
    free(saver);
}
