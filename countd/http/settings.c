/* Checks the values of the server's options. */
#include "http/settings.h"

#include "common/base/values.h"

#include <errno.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* No file has this owner or group, so such a viewer may read only what everyone may. */
#define NOBODY ((uid_t)-1)

int take_buckets(void *target, const char *value, struct ctr_error *error)
{
    int power = choose_word(value, (const char *const[]){"1", "2", "4", "8", "16", NULL}, error);

    if (power < 0)
        return power;
    *(unsigned *)target = 1U << power;
    return 0;
}

static int expose_user(struct viewer *viewer, const char *name, struct ctr_error *error)
{
    const struct passwd *entry = getpwnam(name);
    struct ctr_error ignored;
    int64_t uid = entry ? entry->pw_uid : 0;

    if (!entry && parse_integer(name, 0, NOBODY - 1, &uid, &ignored))
        return ctr_fail(error, EINVAL, "no user '%.100s': expected public, all, or users' names",
                        name);
    APPEND(&viewer->owners, (uid_t)uid);
    return 0;
}

int take_expose(void *target, const char *value, struct ctr_error *error)
{
    static struct viewer exposed = {NOBODY, NOBODY};
    char *copy = must(strdup(value));
    int result = 0;

    for (char *rest = copy; rest && !result;) {
        const char *word = strsep(&rest, ",");

        word += strspn(word, " ");
        if (!strcmp(word, "all"))
            exposed.uid = 0;
        else if (strcmp(word, "public") != 0)
            result = expose_user(&exposed, word, error);
    }
    free(copy);
    *(const struct viewer **)target = &exposed;
    return result;
}

bool find_tcp_viewer(const struct server_settings *settings, struct viewer *viewer)
{
    if (settings->exposed)
        *viewer = *settings->exposed;
    else if (geteuid() != 0)
        *viewer = (struct viewer){geteuid(), NOBODY};
    else
        return false;
    return true;
}
