/*
 * The ledger: what each user's programs have counted.
 *
 *   ledger ─▶ account (a user) ─▶ program ─▶ series ───▶ total
 *                  │                  └────▶ instance ─▶ its share of each of its series
 *                  └─▶ claims on files
 *
 * An instance is one arena, from when countd finds it until it has ended. Whatever it has counted
 * since it was last read is added to the series' total, so an ending moves no count, and a total
 * cannot fall. Only -p and increases by arena need the shares, and those go soon after it has
 * ended.
 *
 * Most programs run as one process, whose shares would repeat the totals. So one instance, the
 * primary, keeps the opposite: the rest of each total, which stands still while it runs alone.
 *
 * Every number here is in a tally of the store, whose description says what it belongs to. So the
 * ledger has no format of its own for saving, and is rebuilt from the tallies at each start.
 * Other layers read these structs, and change them only through the functions in this folder.
 */
#ifndef COMMON_HISTORY_LEDGER_LEDGER_H
#define COMMON_HISTORY_LEDGER_LEDGER_H

#include "common/history/store/store.h"
#include "common/request/health.h"
#include "snapshot/snapshot.h"

/* A description's first number. These, and the fields below, are in the store. */
enum tally_type {
    TALLY_PROGRAM = 1,
    TALLY_MARKS,
    TALLY_SERIES,
    TALLY_SCRAPE_OFFSET,
    TALLY_INSTANCE,
    TALLY_SHARE,
    TALLY_RECEIPT,
    TALLY_LAPSE, /* only in version 2 */
    TALLY_SPANS,
    TALLY_SHUTDOWN,
    TALLY_LOSS,
    TALLY_HELP,
};

enum program_field {
    PROGRAM_LIVE,            /* processes */
    PROGRAM_DEAD,            /* processes, ever */
    PROGRAM_PEAK,            /* the most series that it has had live at once */
    PROGRAM_FORGOTTEN_UNTIL, /* no series that was forgotten had changed after this sample */
};

/* These numbers are in the store. */
enum loss_state {
    LOSS_IS_OVER,
    LOSS_MAY_GROW,     /* it is a live instance's */
    LOSS_IS_MADE_GOOD, /* what was missing has been counted since, so only history lacks it */
};

/* See ledger/loss.h. The members are those of struct ctr_loss, with times as the clock gave them.
 */
struct loss_record {
    enum ctr_loss_cause cause;
    const char *name;
    bool and_others;
    int64_t count, since, until;

    enum loss_state state;
    uint64_t run;    /* its instance's, or 0 */
    int64_t stamped; /* the until that its arena gave */
    struct tally *tally;
};

struct loss_records {
    struct loss_record *items; /* oldest first */
    size_t count, capacity;
};

struct series {
    struct ctr_series definition; /* with no origin and no reading */
    struct program *program;
    struct tally *total; /* its stamp is the last of the program's runs that had the series */
    struct tally *scrape_offset; /* what scrapers are not to see of the total; or NULL */
    struct tally *help;          /* its category, title and help, if those have changed; or NULL */
    struct span_history *spans;  /* a timer's slowest, as ledger/slowest.h keeps them; or NULL */
    int64_t born_after;          /* a sample */
    uint32_t live_instances;     /* that have it */
    bool is_remainder;           /* it holds what forgotten series of its name had counted */
    bool is_doomed;              /* about to be forgotten */

    bool in_primary;
    struct tally *rest;    /* the total less the primary's share; NULL while that is all zeros */
    int64_t primary_after; /* the sample after which the primary got it */

    const char *labels[];
};

struct series_list {
    struct series **items;
    size_t count, capacity;
};

/* What tells an arena from all others. */
struct arena_identity {
    uint64_t file; /* its inode, or the checksum of a foreign file's path */
    int64_t started, pid;
};

struct instance {
    struct program *program;
    struct tally *tally;
    struct arena_identity identity;
    const char *name; /* its file's */
    bool lasting;
    uint64_t run;        /* which of the program's instances it is, from 1 */
    int64_t began_after; /* a sample; 0 if it is older than history */

    enum ctr_state state;
    int64_t ended_after; /* a sample */
    bool inheriting;     /* what is being read was counted before history, so is no increase */
    uint64_t marks_seen;
    int64_t patience; /* see ctr_arena_patience() */

    struct series_list series;
    void *shares; /* a tree, by series; the primary's are in the series themselves */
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
    struct tally *tally;         /* its stamp counts its runs, and its notes are starts and ends */
    struct tally *marks;         /* has only notes; NULL before the first */
    struct tally *surplus_marks; /* likewise; see ledger/events.h */
    struct loss_records losses;
    struct series_list series;            /* by their totals' ids */
    struct series *health[HEALTH_SERIES]; /* not on that list; NULL before its first process */
    void *series_by_name;
    LIST(struct instance *) instances; /* the live ones, and the last few that have ended */
    struct instance *primary;          /* one of those, or NULL */
    size_t live_series, peak_series;   /* the second since countd started */
    size_t weight;                     /* roughly, bytes of memory */

    size_t stale_bytes; /* in the store, of the series that may be forgotten */
    size_t stale_count;
    bool keeps_values;
    bool stale_bytes_known; /* and the two after it */
};

/* The series of an open arena, as its reader has listed them. */
struct arena_listing {
    struct series_list series; /* by the arena's index; NULL where there is no room */
    size_t refused;            /* how many of those there are */
    char *refused_name;        /* the first one's */
    bool refused_others;       /* some have another name */
};

/* Says that a file is being counted, or has been; so it lasts as long as the file. */
struct claim {
    struct arena_identity identity;
    struct instance *instance;    /* while that is live */
    struct tally *receipt;        /* once the arena has been counted to its end */
    struct arena_listing *reader; /* while a source is attached to it */
    bool present;                 /* the latest scan found the file */
    bool is_deleted;              /* see claim_note_deleted() */
};

struct account {
    struct ledger *ledger;
    uid_t uid;
    struct stream *programs_stream, *processes_stream;
    LIST(struct program *) programs;
    LIST(struct claim *) claims;
    void *claims_by_file;
    struct loss_records losses; /* that may touch any of its programs */
    bool nothing_to_free;       /* as was found since the last ledger_tidy() */
    int64_t logged_at;          /* when the log last told of forgetting, by the monotonic clock */
};

struct ledger {
    struct store store;
    LIST(struct account *) accounts;
    struct loss_records losses; /* that may touch any account */
    uint64_t generation;        /* rises when a series, an instance or a program comes or goes */
    struct series_list with_waiting_spans; /* see ledger/slowest.h */
    bool was_migrated;
    bool lacks_counts;      /* its store was damaged */
    bool was_cut_off;       /* the last countd did not stop cleanly */
    bool was_emptied;       /* its directory was, as by a reboot, and has not been scanned since */
    struct tally *shutdown; /* is there if countd was stopped as the machine shut down */

    size_t memory_limit;     /* for tallies */
    size_t stale_excess;     /* bytes by which stale series may still be over their share */
    int64_t drained_through; /* the sample at which that was last lowered */

    /* For countd to publish and clear. A counter defined here would be every command's too. */
    int64_t forgotten_series, forgotten_programs;
};

#endif
