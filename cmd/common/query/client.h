/* Asks countd. Each call is one request, and fills an empty snapshot. */
#ifndef COMMON_QUERY_CLIENT_H
#define COMMON_QUERY_CLIENT_H

#include "common/query/query.h"

/*
 * Every call fails with -ENOENT when no countd runs, and with another code for other trouble. The
 * first dies of a pid that is neither a process nor an arena's, as reading directly does.
 */

/* The arenas as they are now. */
int client_present(const struct request *request, struct ctr_snapshot *snapshot,
                   struct ctr_error *error);

/*
 * Increases over the last window, by arena; what ended processes counted in it may come under
 * their program's name, with no pid. Gauges are as they are now. snapshot->window is the time
 * that the answer really covers.
 */
int client_window(const struct request *request, int64_t window, struct ctr_snapshot *snapshot,
                  struct ctr_error *error);

/* Totals, with ended processes, as they stood some time ago: or at the oldest sample, if later. */
int client_totals(const struct request *request, int64_t ago, struct ctr_snapshot *snapshot,
                  struct ctr_error *error);

/*
 * Gets one sample's totals, and the marks since the sample before. elapsed is the monotonic time
 * since that one, 0 for the first. gap says that samples are missing between the two. It may take
 * the snapshot over, by copying the struct and zeroing it.
 */
typedef void history_visitor(void *context, struct ctr_snapshot *sample, int64_t elapsed, bool gap);

/* Each sample of the last window, or of all history if that is 0, oldest first. */
int client_history(const struct request *request, int64_t window, history_visitor *visit,
                   void *context, struct ctr_error *error);

#endif
