/* Decides who may see what, and picks programs, instances and series. */
#include "common/history/report/selection.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/series.h"
#include "common/history/ledger/share.h"
#include "common/request/url.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* A scraper gets this many of a program's stale series, or twice as many as it has had live. */
enum { STALE_SERIES_SCRAPED = 2000 };

static bool is_in_group(const struct viewer *viewer, gid_t gid)
{
    for (size_t i = 0; i < viewer->group_count; i++)
        if (viewer->groups[i] == gid)
            return true;
    return viewer->gid == gid;
}

bool viewer_may_read(const struct viewer *viewer, uid_t uid, gid_t gid, mode_t mode)
{
    if (viewer->uid == 0 || viewer->uid == uid)
        return true;
    each_item(owner, viewer->owners)
        if (owner == uid)
            return true;
    return mode & (is_in_group(viewer, gid) ? S_IRGRP : S_IROTH);
}

bool viewer_may_see_program(const struct viewer *viewer, const struct program *program)
{
    return viewer_may_read(viewer, program->account->uid, program->key.gid, program->key.mode);
}

static bool wants_foreign(const struct query *query)
{
    return query->request.foreign || query_names_arenas(query);
}

bool query_wants_arena(const struct query *query, const char *name, bool foreign)
{
    each_item(named, query->request.arenas)
        if (strcmp(named, name) == 0)
            return true;
    return !query->request.arenas.count && (!foreign || wants_foreign(query));
}

static bool wants_program(const struct query *query, const struct program *program)
{
    return viewer_may_see_program(&query->viewer, program) &&
           (wants_foreign(query) || strcmp(program->key.source, CTR_OWN_SOURCE) == 0) &&
           ctr_filter_wants_program(&query->request.filter, program->key.name);
}

/* 0 if it is the name of a file. */
static int64_t pid_in_name(const char *name)
{
    size_t length = strlen(ARENA_OF_PID);

    return strncmp(name, ARENA_OF_PID, length) == 0 ? strtoll(name + length, NULL, 10) : 0;
}

static bool is_named_by_pid(const struct instance *instance, const char *name)
{
    return instance->state != CTR_STATE_LIVE && instance->identity.pid &&
           instance->identity.pid == pid_in_name(name);
}

static bool has_instance_named(const struct selection *selection, const char *name)
{
    each_pointer(selected, selection->programs)
        each_item(instance, selected->instances)
            if (is_named_by_pid(instance, name))
                return true;
    return false;
}

int selection_check_pids(const struct selection *selection, struct ctr_error *error)
{
    each_item(name, selection->query->request.arenas)
        if (pid_in_name(name) && !has_instance_named(selection, name))
            return ctr_fail(error, EINVAL,
                            "-p %" PRId64 ": no such process, nor has countd its past",
                            pid_in_name(name));
    return 0;
}

/* A command that asks countd names arenas. One that reads a store's file can only name pids. */
static bool wants_instance(const struct query *query, const struct instance *instance)
{
    each_item(name, query->request.arenas)
        if (is_named_by_pid(instance, name))
            return true;
    return query_wants_arena(query, instance->name, false) &&
           request_wants_pid(&query->request, instance->identity.pid);
}

static bool is_in_some_instance(const struct selected_program *selected,
                                const struct series *series)
{
    each_item(instance, selected->instances)
        if (instance_has_series(instance, series))
            return true;
    return false;
}

/* A remainder rises only when a series is forgotten, which is no increase and no traffic. */
static bool wants_remainders(const struct query *query)
{
    const struct request *request = &query->request;

    if (query->for_scraper || query_names_arenas(query) || request->type == REQUEST_PRESENT)
        return false;
    return request->type != REQUEST_INCREASE || request->ends;
}

static void select_remainder(const struct query *query, struct selected_program *selected,
                             const struct series *remainder)
{
    const struct ctr_filter *filter = &query->request.filter;

    if (!ctr_filter_wants_name(filter, remainder->definition.name))
        return;
    selected->has_remainder = true;
    if (!wants_remainders(query))
        return;
    if (ctr_filter_wants(filter, &remainder->definition))
        APPEND(&selected->series, remainder);
    else
        selected->hides_remainder = true;
}

static int compare_newest_first(const void *left, const void *right)
{
    const struct tally *a = (*(struct series *const *)left)->total;
    const struct tally *b = (*(struct series *const *)right)->total;

    if (a->stamp != b->stamp)
        return a->stamp < b->stamp ? 1 : -1;
    return (a->id < b->id) - (a->id > b->id);
}

static void drop_older_stale_series(struct selected_program *selected)
{
    size_t peak = program_field(selected->program, PROGRAM_PEAK), kept = 0;
    size_t limit = 2 * peak > STALE_SERIES_SCRAPED ? 2 * peak : STALE_SERIES_SCRAPED;
    LIST(const struct series *) stale = {0};

    each_item(series, selected->series)
        if (series_is_stale(series))
            APPEND(&stale, series);
    if (stale.count > limit) {
        qsort(stale.items, stale.count, sizeof(*stale.items), compare_newest_first);
        each_item(series, selected->series)
            if (!series_is_stale(series) || compare_newest_first(&series, &stale.items[limit]) < 0)
                selected->series.items[kept++] = series;
        selected->series.count = kept;
    }
    free(stale.items);
}

static void select_series(const struct query *query, struct selected_program *selected)
{
    each_item(series, selected->program->series) {
        if (query->request.only_unseen && !series_is_kept(series))
            continue;
        if (series->is_remainder)
            select_remainder(query, selected, series);
        else if (ctr_filter_wants(&query->request.filter, &series->definition) &&
                 (!query_names_arenas(query) || is_in_some_instance(selected, series)))
            APPEND(&selected->series, series);
    }
    if (query->for_scraper)
        drop_older_stale_series(selected);
    for (enum health health = 0; health < HEALTH_SERIES; health++)
        if (selected->program->health[health] && !query_names_arenas(query) &&
            filter_wants_health(&query->request.filter, health))
            APPEND(&selected->series, selected->program->health[health]);
}

static void select_program(struct selection *selection, const struct program *program)
{
    const struct query *query = selection->query;
    struct selected_program selected = {program};

    each_item(instance, program->instances)
        if (wants_instance(query, instance) && !query->request.only_unseen)
            APPEND(&selected.instances, instance);
    if (query_names_arenas(query) && !selected.instances.count)
        return;
    if (query->request.type != REQUEST_MARKS)
        select_series(query, &selected);
    APPEND(&selection->programs, selected);
}

void selection_open(struct selection *selection, const struct ledger *ledger,
                    const struct query *query)
{
    *selection = (struct selection){ledger, query};
    each_item(account, ledger->accounts)
        each_item(program, account->programs)
            if (wants_program(query, program))
                select_program(selection, program);
}

void selection_close(struct selection *selection)
{
    each_pointer(selected, selection->programs) {
        free(selected->series.items);
        free(selected->instances.items);
    }
    free(selection->programs.items);
}

/* A NULL selector matches any series. */
static void add_first_match(const struct selection *selection, const struct ctr_selector *selector,
                            struct ctr_snapshot *absent)
{
    each_pointer(selected, selection->programs) {
        each_item(series, selected->series) {
            if (selector && !ctr_selector_matches(selector, &series->definition))
                continue;
            struct ctr_origin origin = {.program = selected->program->key.name};
            struct ctr_distribution none = {0};
            struct ctr_series match = series->definition;

            match.origin = must(ctr_snapshot_add_origin(absent, &origin));
            if (ctr_has_distribution(match.kind))
                match.reading.distribution = &none;
            must(ctr_snapshot_add_series(absent, &match));
            return;
        }
    }
}

void selection_list_absent(const struct selection *selection, const struct ctr_snapshot *values,
                           struct ctr_snapshot *absent)
{
    const struct ctr_filter *filter = &selection->query->request.filter;

    if (!filter->selectors.count && !filter->needed.count && !values->series_count)
        add_first_match(selection, NULL, absent);
    each_pointer(selector, filter->selectors)
        if (!ctr_snapshot_has_match(values, selector))
            add_first_match(selection, selector, absent);
    each_pointer(name, filter->needed)
        if (!ctr_snapshot_has_match(values, name))
            add_first_match(selection, name, absent);
}
