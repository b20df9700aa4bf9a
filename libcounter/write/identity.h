/* Who is running, with no system call after a process's first time. Safe in a signal handler. */
#ifndef CTR_WRITE_IDENTITY_H
#define CTR_WRITE_IDENTITY_H

#include <stdint.h>

struct ctr_identity {
    int32_t pid, tid;
};

/* May set errno. */
struct ctr_identity ctr_identity(void);

/* getpid(), unless ctr_settle() has forbidden system calls. */
int32_t ctr_process_id(void);

/* For a child's fork handler. */
void ctr_identity_note_fork(void);

#endif
