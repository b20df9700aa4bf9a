/*
 * Marks, and the starts and ends of processes. They are notes in a program's history, and so last
 * as long as the samples around them. When samples are merged all marks are kept, but only a few
 * starts and ends, so that a program with many processes costs no more than one with few.
 *
 * So that marks cannot push out counts, a program has an allowance of them. Its surplus marks are
 * in a stream of detail, which is the first to be dropped when the store is full.
 */
#ifndef COMMON_HISTORY_LEDGER_EVENTS_H
#define COMMON_HISTORY_LEDGER_EVENTS_H

#include "common/history/ledger/ledger.h"

struct program_event {
    enum ctr_mark_type type;
    int64_t time, pid;
    uint64_t run; /* its instance's, or 0 */
    bool is_old;  /* it happened before history began, and so in no span of it */
    const char *text;
};

void program_add_event(struct program *program, const struct program_event *event);

typedef void event_visitor(void *context, const struct program_event *event);

/* Each gives those of the samples after one, up to another or NOW, as past_notes() does. */
void program_list_marks(struct past_reader *past, const struct program *program, int64_t after,
                        int64_t through, event_visitor *visit, void *context);
void program_list_surplus_marks(struct past_reader *past, const struct program *program,
                                int64_t after, int64_t through, event_visitor *visit,
                                void *context);
void program_list_processes(struct past_reader *past, const struct program *program, int64_t after,
                            int64_t through, event_visitor *visit, void *context);

/* Whether some of the program's marks from between those samples have been dropped. */
bool program_has_dropped_marks(const struct program *program, int64_t after, int64_t through);

/* As program_restore(). */
void marks_restore(struct program *program, struct tally *tally);

#endif
