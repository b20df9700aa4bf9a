/*
 * All that countd has counted.
 *
 *   ledger ─▶ account (a user) ─▶ program ─▶ series ─▶ track ─▶ cells
 *                                        └─▶ lane ──────┘
 *
 * An arena counts in a lane of its program, on top of what the lane's earlier arenas left there.
 * So a total is the sum over the lanes, an ending moves nothing and cannot make it fall, and a
 * program needs only as many lanes as it has had processes at once.
 */
#ifndef COUNTD_STORE_LEDGER_H
#define COUNTD_STORE_LEDGER_H

#include "common/base/list.h"
#include "snapshot/snapshot.h"
#include "store/cells.h"
#include "store/timeline.h"

/* For each user. Near the first two, the programs that ended longest ago are forgotten. */
#define MAX_WEIGHT ((size_t)512 << 20)
#define MAX_PROGRAMS 4096
#define MAX_MARKS 256 /* for each program */

struct series {
    struct ctr_series definition; /* with no origin and no reading */
    struct track *tracks;
    uint32_t index;
};

struct tracks {
    struct track **items;
    size_t count, capacity;
};

/* What tells an arena from all others, and how to show it. */
struct occupant {
    uint64_t file; /* its inode, or the checksum of a foreign file's path */
    int64_t started, pid;
    const char *name;
};

struct lane {
    struct program *program;
    uint32_t index;
    struct occupant occupant; /* the latest, which may have ended */
    enum ctr_state state;
    int64_t since; /* the first sample with the occupant in it; 0 if it brought no increase */
    int64_t until; /* the first sample after it ended */
    uint64_t marks_seen;
    bool inheriting; /* what is being read was counted before history, so is no increase */
    bool unsaved;
    void *tracks_by_series;
    struct tracks bound; /* the occupant's */
    struct tracks unsaved_tracks;
};

struct mark {
    char *text;
    int64_t time, pid;
    int64_t sample;  /* the first after it */
    int64_t started; /* its arena's */
};

/* Arenas that different people may read count apart, and are added up for those who see both. */
struct program_key {
    const char *name, *source;
    gid_t gid;   /* 0 if mode is */
    mode_t mode; /* the group's and others' right to read */
};

struct program {
    struct program_key key;
    struct account *account;
    struct {
        struct series **items;
        size_t count, capacity;
    } series;
    struct {
        struct lane **items;
        size_t count, capacity;
    } lanes;
    struct {
        struct mark *items;
        size_t count, capacity;
    } marks;
    void *series_by_name;
    size_t saved_series, unsaved_marks;
    size_t weight; /* roughly, bytes of memory */
    bool unsaved;
    struct ctr_pool pool;
};

/* Says that a file is being counted, or has been; so it lasts as long as the file. */
struct claim {
    uint64_t file;
    int64_t started, pid;
    struct lane *lane; /* NULL once the arena is counted to its end */
    bool attached;     /* a source is reading it */
    bool present;      /* the latest scan found the file */
};

struct claims {
    struct claim **items;
    size_t count, capacity;
};

struct account {
    struct ledger *ledger;
    uid_t uid;
    struct {
        struct program **items;
        size_t count, capacity;
    } programs;
    struct claims claims, unsaved_claims;
    void *claims_by_file;
    struct cells cells;
    struct stream stream;
    struct buffer frame; /* the newest, while frame_unsaved */
    size_t weight;
    bool refused, refusal_told; /* something did not fit */
    bool unsaved, frame_unsaved;
};

struct ledger {
    struct ring ring;
    struct timeline timeline;
    struct {
        struct account **items;
        size_t count, capacity;
    } accounts;
    uint64_t generation; /* rises when tracks come or go, or their past changes */
    bool sample_unsaved;
    bool needs_checkpoint; /* it changed in a way that the journal has no record for */
};

/* The ledger must be zeroed, and stay where it is. */
void ledger_init(struct ledger *ledger, size_t blocks);
void ledger_release(struct ledger *ledger);

/* Puts the cells as they stand into history, as the next sample. */
void ledger_record(struct ledger *ledger, struct moment moment);

struct account *ledger_find_account(const struct ledger *ledger, uid_t uid);

/* These find what is asked for, or make it. */
struct account *ledger_account(struct ledger *ledger, uid_t uid);
struct program *account_program(struct account *account, const struct program_key *key);

/* The oldest sample at which an account's cells are known. */
int64_t account_oldest(const struct account *account);

/* Forgets ended programs, if the account is near its limits. Returns how many. */
size_t account_make_room(struct account *account);

struct claim *account_find_claim(const struct account *account, uint64_t file);

/* Takes the place of any claim on that file. With no lane, it is a receipt. */
struct claim *account_claim(struct account *account, const struct occupant *occupant,
                            struct lane *lane);

/* Ends the claim's arena, with its counts as last read. */
void claim_settle(struct claim *claim, enum ctr_state state);

/* Settles and drops the claims that are neither present nor attached, and clears present. */
void account_sweep_claims(struct account *account);

#endif
