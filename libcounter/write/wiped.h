/*
 * Words of private memory that a forked child finds set to NULL, however it was forked. They hold
 * what belongs to one process alone. All is safe in a signal handler, and may set errno.
 */
#ifndef CTR_WRITE_WIPED_H
#define CTR_WRITE_WIPED_H

/* A new word, which is NULL and is never given back; or NULL for lack of memory. */
void **ctr_wiped_word_new(void);

/* Sets every word to NULL, as a fork does. */
void ctr_wipe_words(void);

#endif
