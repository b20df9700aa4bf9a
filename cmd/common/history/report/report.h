/*
 * Answers a request from a ledger, whether that is countd's own or was read from a store's file.
 * Nothing here knows of arenas or sockets, and only report_make_store() changes the ledger.
 *
 * It picks the series that the request wants and the viewer may see (selection.h), takes the
 * request's times back to samples (range.h), reads each series at those (rows.h), and lists what
 * may be missing (losses.h).
 */
#ifndef COMMON_HISTORY_REPORT_REPORT_H
#define COMMON_HISTORY_REPORT_REPORT_H

#include "common/history/ledger/ledger.h"
#include "common/request/answer.h"

/* Who asks. A zeroed one is root, who sees everything. */
struct viewer {
    uid_t uid;
    gid_t gid;
    const gid_t *groups;
    size_t group_count;
    LIST(uid_t) owners; /* other users, all of whose series it is shown */
};

/* By the rule for reading a file of that owner, group and mode. */
bool viewer_may_read(const struct viewer *viewer, uid_t uid, gid_t gid, mode_t mode);
bool viewer_may_see_program(const struct viewer *viewer, const struct program *program);

/* A request, and who makes it. */
struct query {
    struct viewer viewer;
    struct request request;
    /*
     * Totals for Prometheus, which takes any fall for a reset. They leave out what forgotten series
     * counted, and all but the newest stale series, and they count from 0 after a power cut.
     */
    bool for_scraper;
};

/* Whether it takes in the arena of that file name, which may be another library's. */
bool query_wants_arena(const struct query *query, const char *name, bool foreign);

/* A ledger as it stands at one moment. */
struct ledger_view {
    const struct ledger *ledger;
    struct moment now; /* when its arenas were last read */
    int64_t interval;  /* between its samples */
    bool is_saved;     /* it is from a file, so there is nothing later than now */
};

/* Roughly how many bytes an answer would go through. It stops counting once past the limit. */
size_t report_work(const struct ledger_view *view, const struct query *query, size_t limit);

/* The samples of a history that are still to be read. */
struct report_steps;

/*
 * Resolves the query's times, and fills an empty answer. A failure is the request's fault, and the
 * error says what to ask instead.
 *
 * Increases are by arena, with what ended processes counted under their program's name and no pid,
 * unless the request is by program. Totals have an origin for each program and user.
 *
 * For a history, *steps is set too. Until it is closed, the query must last and the ledger must not
 * change.
 */
int report_answer(const struct ledger_view *view, struct query *query, struct answer *answer,
                  struct report_steps **steps, struct ctr_error *error);

/* Adds the next sample, oldest first, to one that is empty but for warnings. False at the end. */
bool report_next_step(struct report_steps *steps, struct history_sample *sample);

/*
 * For a history that has been answered, in place of its steps: a store's file, read from its start,
 * that holds the history's series over its range, and nothing that the viewer may not see. NULL if
 * it cannot be made. The ledger must be a copy that is not kept, and have nothing pending: see
 * store_sample_pending().
 */
FILE *report_make_store(const struct ledger_view *view, const struct query *query,
                        struct ctr_error *error);

/* The most series that a step can have. These two accept NULL. */
size_t report_step_width(const struct report_steps *steps);
void report_steps_close(struct report_steps *steps);

#endif
