/* Finds what is to be forgotten, sees that none of it is in use, and forgets it. */
#include "common/history/ledger/retire.h"

#include "common/format/names.h"
#include "common/history/ledger/forget.h"
#include "common/history/ledger/share.h"

#include <errno.h>
#include <stdlib.h>

static bool may_retire(uid_t user, const struct program *program)
{
    return user == 0 || user == program->account->uid;
}

static int check_program(const struct program *program, bool dry_run, struct ctr_error *error)
{
    each_item(instance, program->instances) {
        if (instance->state != CTR_STATE_LIVE || (instance->lasting && dry_run))
            continue;
        return ctr_fail(error, EBUSY, "%s is still running, in %s", program->key.name,
                        instance->name);
    }
    return 0;
}

static int check_series(const struct program *program, const struct ctr_filter *filter,
                        struct ctr_error *error)
{
    each_item(series, program->series)
        if (series->live_instances && ctr_filter_wants(filter, &series->definition))
            return ctr_fail(error, EBUSY,
                            "a live arena of %s still has %s: stop the program, or remove its "
                            "lasting arena with ctr-rm -P",
                            program->key.name, series->definition.name);
    return 0;
}

static void retire_series(struct program *program, const struct ctr_filter *filter, bool dry_run,
                          struct text *list)
{
    size_t count = 0;

    each_item(series, program->series) {
        if (!ctr_filter_wants(filter, &series->definition))
            continue;
        text_add_escaped(list, program->key.name, "");
        text_add_char(list, '\t');
        text_add_name(list, &series->definition, (struct ctr_statistic){0});
        text_add_char(list, '\n');
        series->is_doomed = !dry_run;
        count++;
    }
    if (count && !dry_run)
        program_delete_doomed_series(program);
}

static void retire_program(struct program *program, bool dry_run, struct text *list)
{
    text_add_escaped(list, program->key.name, "");
    text_add_char(list, '\n');
    if (!dry_run)
        program_delete(program);
}

int ledger_retire(struct ledger *ledger, uid_t user, const struct ctr_filter *filter, bool dry_run,
                  struct text *list, struct ctr_error *error)
{
    bool is_whole = !filter->selectors.count;
    LIST(struct program *) programs = {0};
    int result = 0;

    if (!filter->programs.count)
        return ctr_fail(error, EINVAL, "no program is named");
    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            if (may_retire(user, program) && ctr_filter_wants_program(filter, program->key.name))
                APPEND(&programs, program);
    for (size_t i = 0; !result && i < programs.count; i++)
        result = is_whole ? check_program(programs.items[i], dry_run, error)
                          : check_series(programs.items[i], filter, error);
    for (size_t i = 0; !result && i < programs.count; i++) {
        if (is_whole)
            retire_program(programs.items[i], dry_run, list);
        else
            retire_series(programs.items[i], filter, dry_run, list);
    }
    free(programs.items);
    return result;
}

void ledger_release_values(struct ledger *ledger, uid_t user, const char *glob)
{
    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            if (may_retire(user, program) && ctr_glob_matches(glob, program->key.name))
                program_release_values(program);
}
