/*
 * Decides which losses bear on a request, whatever the source. An answer that has none left is
 * complete, and only such an answer can show that a condition holds.
 *
 * A family's overflow series, whose label values are all "_other", is a loss too. It is there from
 * the family's start, and counts the combinations of labels that came after the family was full.
 * That leaves a name's sum exact, but not the sum for a label.
 */
#ifndef COMMON_REQUEST_LOSSES_H
#define COMMON_REQUEST_LOSSES_H

#include "common/request/request.h"

/* Whether it asks for less than the sum of all of a name's labels; or of any name's, for NULL. */
bool tells_labels_apart(const struct request *request, const char *name);

/*
 * Leaves a snapshot with just the losses that bear on the request, full families included. It must
 * be filtered and sorted, and not yet grouped. The span that it covers is taken from its since,
 * window and time: with no window, a loss bears on it for a day after it last grew.
 */
void settle_losses(struct ctr_snapshot *snapshot, const struct request *request);

/* The same without full families, for an answer to which a client will add its expressions. */
void drop_unrelated_losses(struct ctr_snapshot *snapshot, const struct request *request);

/*
 * Finds a loss that bears on one selector in particular, whether or not the snapshot's have been
 * settled. labels_apart says that its series are not added up.
 */
bool find_loss(const struct ctr_snapshot *snapshot, const struct request *request,
               const struct ctr_selector *selector, bool labels_apart, struct ctr_loss *found);

/*
 * Drops the overflow series that are 0 from a sorted snapshot, unless they are all that there is of
 * their name.
 */
void drop_unused_overflows(struct ctr_snapshot *snapshot);

#endif
