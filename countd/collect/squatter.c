/* Takes countd's names back from other users. */
#include "collect/squatter.h"

#include "common/base/message.h"
#include "common/history/store/file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

int evict_squatter(const char *path, struct ctr_error *error)
{
    struct stat status;
    char *aside;
    int result = 0;

    if (lstat(path, &status) < 0 || status.st_uid == geteuid())
        return 0;
    aside = unforeseen_name(path, "aside");
    if (remove(path) == 0 || errno == ENOENT)
        warning("%s: belonged to user %u; removed", path, status.st_uid);
    else if (rename(path, aside) == 0)
        warning("%s: belonged to user %u; moved to %s", path, status.st_uid, aside);
    else
        result = ctr_fail(error, EPERM, "taken by user %u; have it removed, or set CTR_DIR",
                          status.st_uid);
    free(aside);
    return result;
}
