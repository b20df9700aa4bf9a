/* What the readers of other libraries' files share. */
#ifndef COMMON_FORMAT_FOREIGN_IMPORT_H
#define COMMON_FORMAT_FOREIGN_IMPORT_H

#include "common/format/input/input.h"

/* One file on its way into a snapshot. */
struct import {
    const struct input *input;
    struct ctr_snapshot *snapshot;
    struct ctr_error *error;
    struct ctr_origin *origin;
    size_t first_series;
};

/* Adds the file's origin. The draft has all but what the file's name, owner and size say. */
void import_begin(struct import *import, struct ctr_origin draft);

/* Names a series by its category and title. One that cannot be named counts as unpublished. */
int import_series(struct import *import, struct ctr_series draft);

/* Adds up series that share a name; or, if result is a failure, takes all back. Returns it. */
int import_end(struct import *import, int result);

#endif
