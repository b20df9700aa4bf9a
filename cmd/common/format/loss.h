/* Losses in words: each cause's name in JSON, and its sentence. */
#ifndef COMMON_FORMAT_LOSS_H
#define COMMON_FORMAT_LOSS_H

#include "common/base/text.h"
#include "snapshot/loss.h"

const char *loss_cause_name(enum ctr_loss_cause cause);

/* CTR_LOSS_OTHER for a word that is not known. */
enum ctr_loss_cause loss_cause_named(const char *word);

/* Adds its sentence, with no command's name before it. Users' text in it is not escaped. */
void text_add_loss(struct text *text, const struct ctr_loss *loss);

#endif
