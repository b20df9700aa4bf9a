/* Shortens a name to fit a column, and keeps the parts that tell it from the names around it. */
#ifndef CTR_WATCH_SCREEN_SHORTEN_H
#define CTR_WATCH_SCREEN_SHORTEN_H

#include "common/base/text.h"
#include "snapshot/filter.h"

/* Adds the name, with an ellipsis for each part that is left out. It may be among the others. */
void text_add_shortened(struct text *text, const char *name, const struct ctr_words *others,
                        size_t width);

#endif
