/* A program's series, lanes and marks. */
#ifndef COUNTD_STORE_PROGRAM_H
#define COUNTD_STORE_PROGRAM_H

#include "store/ledger.h"

#define STILL_LIVE INT64_MAX

struct program *program_new(struct account *account, const struct program_key *key);
bool program_has_key(const struct program *program, const struct program_key *key);

/* The sample at which its last arena had ended, or STILL_LIVE. */
int64_t program_end(const struct program *program);

/* Forgetting also gives its cells back to the account, whose list the caller takes it from. */
void program_forget(struct program *program);
void program_free(struct program *program);

/* Zeroed memory that lasts as long as the program, and counts against its user. */
void *program_allocate(struct program *program, size_t size);

struct series *program_add_series(struct program *program, const struct ctr_series *definition);

/* Keys and values together. */
size_t label_words(const char *const *labels);

/* Keeps a copy, in place of the oldest if there are many. */
void program_add_mark(struct program *program, struct mark mark, const char *text);

struct lane *program_add_lane(struct program *program);

/* Gives an arena the lane that has been free longest, or a new one. */
struct lane *program_occupy(struct program *program, const struct occupant *occupant);

/* Gives an arena that was taken for gone its lane back. NULL if it had none, or has lost it. */
struct lane *program_resume(struct program *program, const struct occupant *occupant);

void lane_set_occupant(struct lane *lane, const struct occupant *occupant);

/* Its counts stay, and its gauges stop counting. */
void lane_vacate(struct lane *lane, enum ctr_state state);

/* Takes an arena to another program, where only what it counts from now on is added. */
struct lane *lane_move(struct lane *lane, struct program *program);

/* Notes that the journal is behind. */
void lane_touch(struct lane *lane);

/* The occupant's track for a snapshot's series; made if its user has room, else NULL. */
struct track *lane_bind(struct lane *lane, const struct ctr_series *definition);

/* The lane's track for a series, made if need be, whether or not the occupant has it. */
struct track *lane_track(struct lane *lane, struct series *series);

#endif
