/*
 * The thread that writes the store's file, so that a slow disk never holds up a sample. It takes
 * jobs in order, and shares nothing with the rest of countd but those and their blocks.
 */
#ifndef COMMON_HISTORY_STORE_SAVER_H
#define COMMON_HISTORY_STORE_SAVER_H

#include "common/history/store/file.h"

struct save_job {
    enum save_type {
        SAVE_ENTRY,
        SAVE_ENTRY_AND_SYNC,
        SAVE_CHECKPOINT,
        SAVE_NOTHING, /* only see that the file is still there, and what room it has */
    } type;
    uint64_t serial; /* of the commit */
    int64_t time;    /* of the commit */
    struct buffer records;
    struct stream_blocks blocks; /* a checkpoint's, each held */
    bool follows_gap; /* entries before this checkpoint were left out, so none may follow those */
    struct save_job *next;
};

struct save_progress {
    uint64_t serial; /* of the last commit that is in the file */
    int64_t time;    /* of that commit */
    uint64_t journal_size, checkpoint_size;
    uint64_t room;         /* as file_room() last gave it, or 0 */
    uint64_t checkpoints;  /* that are finished, well or not */
    size_t waiting;        /* jobs that are not finished */
    size_t waiting_bytes;  /* of their records */
    bool needs_checkpoint; /* entries are thrown away until one comes */
    int failure;           /* the errno of the last write, if that failed */
    uint64_t failures;     /* ever */
};

struct saver;

/* The file is the saver's until it is stopped. NULL, with errno, if there can be no thread. */
struct saver *saver_start(struct store_file *file, int64_t time);

/* Takes over what the job holds. */
void saver_submit(struct saver *saver, struct save_job job);

struct save_progress saver_progress(struct saver *saver);

/* A descriptor that becomes readable when jobs have been finished. Read 8 bytes to reset it. */
int saver_signal(const struct saver *saver);

/* Returns once all jobs are finished. */
void saver_wait(struct saver *saver);

/* Finishes all jobs first. Accepts NULL. */
void saver_stop(struct saver *saver);

#endif
