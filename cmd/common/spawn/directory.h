/* A $CTR_DIR that one run of a command has to itself, so that every arena in it is that run's. */
#ifndef COMMON_SPAWN_DIRECTORY_H
#define COMMON_SPAWN_DIRECTORY_H

/* Makes it, or dies. It is removed at exit, if not before. There is one at a time. */
const char *directory_make(void);

void directory_remove(void);

#endif
