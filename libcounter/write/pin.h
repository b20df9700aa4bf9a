/*
 * Keeps ctr_detach() from replacing the process's arena under a thread that is following or storing
 * its links. This is a readers-writer lock that is private to the process: any number of threads
 * may pin the arena, and ctr_detach() waits until none does.
 */
#ifndef CTR_WRITE_PIN_H
#define CTR_WRITE_PIN_H

/* Pins nest, are safe in a signal handler, and wait only while pins are forbidden. */
void ctr_pin_arena(void);
void ctr_unpin_arena(void);

/* For ctr_detach(), which must block signals first. */
void ctr_forbid_pins(void);
void ctr_allow_pins(void);

#endif
