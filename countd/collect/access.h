/* Who could read a file, and so may be shown what it held. */
#ifndef COUNTD_COLLECT_ACCESS_H
#define COUNTD_COLLECT_ACCESS_H

#include <sys/types.h>

struct access {
    uid_t uid;
    gid_t gid;
    mode_t mode; /* only the group's and others' right to read count */
};

/*
 * Who can get to a directory's files by its path: everyone, one group, or nobody in particular. It
 * is given as the access of a file that just those could read.
 */
struct access directory_access(const char *directory);

/* A file's access, less those who cannot get to it. Where that is unclear, they are left out. */
struct access access_within(struct access file, struct access directory);

#endif
