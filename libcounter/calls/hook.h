/* What hook.S knows of the table of sites and of an edge. fentry.c holds these to the structs. */
#ifndef CTR_CALLS_HOOK_H
#define CTR_CALLS_HOOK_H

#define HOOK_BUCKETS 65536

#define HOOK_FUNCTION 0
#define HOOK_CALLER 8
#define HOOK_NEXT 16
#define HOOK_ENTRIES_OFFSET 24
#define HOOK_CALLS_OFFSET 32

#endif
