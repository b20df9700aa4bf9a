/* Brings a file or a pipe into memory, within the limit on size. */
#ifndef COMMON_FORMAT_INPUT_LOAD_H
#define COMMON_FORMAT_INPUT_LOAD_H

#include "common/format/input/input.h"

/* Opens a path that the user named; - is stdin. Returns a descriptor to close, or an error. */
int input_open(const char *path, struct ctr_error *error);

/*
 * Each of these adds to an input that starts with only its path and descriptor. The first stops
 * at INPUT_HEAD_SIZE bytes. Unload the input even after a failure; the descriptor stays open.
 */
int input_load_head(struct input *input, struct ctr_error *error);
int input_load(struct input *input, struct ctr_error *error);

void input_unload(struct input *input);

/* A descriptor to close, for a regular file with the input's head and all that follows it. */
int input_as_file(const struct input *input, struct ctr_error *error);

#endif
