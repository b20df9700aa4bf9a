/* The life of an instance: one arena, as the ledger knows it. */
#ifndef COMMON_HISTORY_LEDGER_INSTANCE_H
#define COMMON_HISTORY_LEDGER_INSTANCE_H

#include "common/history/ledger/ledger.h"

/* Of each program's ended instances, this many keep their shares, until another starts. */
#define ENDED_INSTANCES_KEPT 8

struct arrival {
    struct arena_identity identity;
    const char *name;
    bool lasting;
    bool is_old; /* it started before history, so what it has counted so far is no increase */
};

struct instance *instance_start(struct program *program, const struct arrival *arrival);

/* All that the arena held when it was found has now been read. */
void instance_catch_up(struct instance *instance);

/* Its counts stay, and its gauges stop counting. It may be freed by the next start or end. */
void instance_end(struct instance *instance, enum ctr_state state, int64_t time);

/* Makes an arena live again that was taken for gone. NULL if the program no longer knows it. */
struct instance *instance_resume(struct program *program, const struct arena_identity *identity);

/*
 * Makes a new instance of a live arena, whose program has changed or which turns out to be lasting.
 * Only what it counts from now on is added there. The earlier instance is freed. Each of the count
 * series, but for NULLs, becomes the new program's.
 */
struct instance *instance_move(struct instance *instance, struct program *program, bool lasting,
                               struct series **series, size_t count);

/* A mark of its arena, and how many of those have been read. */
void instance_add_mark(struct instance *instance, const struct ctr_mark_entry *mark);
void instance_set_marks_seen(struct instance *instance, uint64_t seen);

/* See ctr_arena_patience(). It is kept, since the arena may be lost with a reboot. */
void instance_set_patience(struct instance *instance, int64_t patience);

/* Whether it was live at a sample or NOW. */
bool instance_was_live(const struct instance *instance, int64_t sample);

/*
 * Deletes the program's ended instances, oldest first, but for so many. False if there were none.
 */
bool program_drop_ended(struct program *program, size_t kept);

/* As program_restore(), with the description after the program's id. */
struct instance *instance_restore(struct program *program, struct tally *tally, struct cursor *in);

bool is_same_arena(const struct arena_identity *a, const struct arena_identity *b);
void put_identity(struct buffer *out, const struct arena_identity *identity);
struct arena_identity get_identity(struct cursor *in);

#endif
