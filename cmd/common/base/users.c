/* Users' names, each looked up once: a name service can be slow. */
#include "common/base/users.h"

#include "common/base/list.h"
#include "common/base/memory.h"

#include <inttypes.h>
#include <pwd.h>

struct named_user {
    int64_t uid;
    const char *name;
};

const char *user_name(int64_t uid)
{
    static LIST(struct named_user) known;

    if (uid < 0)
        return "";
    for (size_t i = 0; i < known.count; i++)
        if (known.items[i].uid == uid)
            return known.items[i].name;
    const struct passwd *entry = getpwuid((uid_t)uid);
    const char *name = entry ? format_text("%s", entry->pw_name) : format_text("%" PRId64, uid);

    APPEND(&known, (struct named_user){uid, name});
    return name;
}
