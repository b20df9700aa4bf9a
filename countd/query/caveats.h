/* Lists the losses that countd knows of. Which bear on a request is for request/losses.h. */
#ifndef COUNTD_QUERY_CAVEATS_H
#define COUNTD_QUERY_CAVEATS_H

#include "collect/discovery.h"
#include "query/range.h"

/* Of series that were refused or forgotten, arenas that vanished, and countd's own lapses. */
void list_ledger_losses(const struct selection *selection, const struct sample_range *range,
                        struct ctr_snapshot *snapshot);

/* Of files that are there now, and have not been read to their end. */
void list_unread_sources(const struct discovery *discovery, const struct query *query,
                         struct ctr_snapshot *snapshot);

#endif
