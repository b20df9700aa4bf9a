/*
 * Gives this process a holder (format/layout.h), the place in the arena to which its shares of
 * process gauges belong. The kernel releases a holder when its process ends, however it ends, and
 * the next new process takes it over. So the arena grows only with the processes alive at once.
 *
 * A holder is watched through a lock on the arena's file, which a mapping keeps and no child
 * inherits. A process that cannot open the file, after chroot, setuid or ctr_settle(), locks a
 * robust mutex in the holder instead. That is second best, because it belongs to one thread.
 *
 * The lock goes with the process's memory. So its shares still count after waitpid() for as long as
 * another process is in the middle of reading that, as ps does through /proc.
 */
#ifndef CTR_WRITE_HOLDER_H
#define CTR_WRITE_HOLDER_H

#include <stdbool.h>
#include <stdint.h>

/* Maps the memory that ctr_holder_own() will need. */
bool ctr_holder_prepare(void);

/* The offset of this process's holder, claimed if need be; or 0. Pin the arena. May set errno. */
uint32_t ctr_holder_own(void);

/*
 * Claims a holder now, if any process gauge has been defined: the process may give up its
 * privileges before it first updates one. Keeps errno.
 */
void ctr_holder_claim_early(void);

/* For ctr_detach(). Returns false, and keeps the holder, if another thread has its mutex. */
bool ctr_holder_release(void);

/* Takes back at exit() what the kernel would not: the shares of a holder that is not watched. */
void ctr_holder_exit(void);

#endif
