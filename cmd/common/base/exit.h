/* The exit statuses that all commands share. */
#ifndef COMMON_BASE_EXIT_H
#define COMMON_BASE_EXIT_H

enum { EXIT_NO_MATCH = 1, EXIT_TROUBLE = 2 };

/* The status of a fatal error: EXIT_TROUBLE, unless a command's conventions call for another. */
extern int trouble_status;

#endif
