/* What a ledger has not counted, of all that could have been in an answer. */
#ifndef COMMON_HISTORY_REPORT_LOSSES_H
#define COMMON_HISTORY_REPORT_LOSSES_H

#include "common/history/report/range.h"

/* Adds every loss that it knows of. Which of them bear on the request is decided later. */
void list_ledger_losses(const struct selection *selection, const struct sample_range *range,
                        struct ctr_snapshot *snapshot);

/*
 * A time such as mark:deploy is the newest mark that matches, of any program. Adds a loss if a
 * newer one may be missing.
 */
void list_lost_marks(const struct selection *every_program, const struct sample_range *range,
                     struct ctr_snapshot *snapshot);

#endif
