/* Keeps the shares, and applies effects to them and to the totals. */
#include "common/history/ledger/share.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/series.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>

/* That of an instance which is not the primary. */
struct share {
    const struct series *series;
    struct tally *tally;
};

static bool is_primary(const struct instance *instance)
{
    return instance->program->primary == instance;
}

static int compare_shares(const void *left, const void *right)
{
    uintptr_t a = (uintptr_t)((const struct share *)left)->series;
    uintptr_t b = (uintptr_t)((const struct share *)right)->series;

    return (a > b) - (a < b);
}

static struct share *find_share(const struct instance *instance, const struct series *series)
{
    struct share **found = tfind(&(struct share){series}, &instance->shares, compare_shares);

    return found ? *found : NULL;
}

static struct tally *own_tally(const struct instance *instance, const struct series *series)
{
    const struct share *share = find_share(instance, series);

    return share ? share->tally : NULL;
}

bool instance_has_series(const struct instance *instance, const struct series *series)
{
    return is_primary(instance) ? series->in_primary : own_tally(instance, series) != NULL;
}

const struct tally *share_tally(const struct instance *instance, const struct series *series)
{
    return is_primary(instance) ? series->rest : own_tally(instance, series);
}

static void add_live_instance(struct series *series)
{
    if (!series->live_instances++)
        series->program->live_series++;
    series->program->stale_bytes_known = false;
}

static void remove_live_instance(struct series *series)
{
    if (!--series->live_instances)
        series->program->live_series--;
}

void share_restore(struct instance *instance, struct series *series, struct tally *tally,
                   int64_t after)
{
    bool is_new = !instance_has_series(instance, series);

    if (series->program != instance->program || share_tally(instance, series) ||
        (!tally && !is_primary(instance)))
        return;
    if (is_primary(instance)) {
        series->in_primary = true;
        series->rest = tally;
        series->primary_after = after;
    } else {
        struct share *share = allocate(1, sizeof(*share));

        *share = (struct share){series, tally};
        must(tsearch(share, &instance->shares, compare_shares));
    }
    if (!is_new)
        return;
    APPEND(&instance->series, series);
    if (instance->state == CTR_STATE_LIVE)
        add_live_instance(series);
    instance->program->account->ledger->generation++;
}

static struct tally *make_share(struct instance *instance, struct series *series, int64_t after)
{
    struct program *program = instance->program;
    struct buffer description = {0};

    put_number(&description, TALLY_SHARE);
    put_number(&description, instance->tally->id);
    put_number(&description, series->total->id);
    put_number(&description, after);
    struct tally *tally = program_make_tally(program, program->account->processes_stream,
                                             series->total->is_gauge, description);

    share_restore(instance, series, tally, after);
    return tally;
}

static struct tally *rest_of(struct series *series)
{
    return series->rest ? series->rest
                        : make_share(series->program->primary, series, series->primary_after);
}

struct series *share_open(struct instance *instance, const struct ctr_series *definition)
{
    struct program *program = instance->program;
    struct archive *archive = archive_of(program);
    struct series *series = series_find(program, definition);
    bool is_new = !series;

    assert(instance->state == CTR_STATE_LIVE);
    if (is_new)
        series = series_create(program, definition, is_primary(instance) ? instance : NULL);
    if (instance_has_series(instance, series))
        return series;
    if (is_new && is_primary(instance)) {
        share_restore(instance, series, NULL, 0);
    } else {
        struct tally *tally = make_share(instance, series, archive_newest(archive));
        struct numbers total;

        tally_read(series->total, &total);
        if (is_primary(instance))
            tally_backdate(archive, tally, &total);
    }
    if (series->total->stamp < instance->run) {
        tally_set_stamp(archive, series->total, instance->run);
        series_set_help(series, definition);
    }
    return series;
}

void share_read(struct past_reader *past, const struct instance *instance,
                const struct series *series, int64_t sample, struct numbers *share)
{
    struct numbers rest;

    if (sample <= instance->began_after ||
        (is_primary(instance) && sample <= series->primary_after)) {
        numbers_clear(share);
    } else if (is_primary(instance)) {
        past_read(past, series->total, sample, share);
        past_read(past, series->rest, sample, &rest);
        numbers_subtract_all(share, &rest);
    } else {
        past_read(past, own_tally(instance, series), sample, share);
    }
}

/* A share and its total as they are now. */
struct standing {
    struct tally *own; /* NULL for the primary */
    struct numbers share, total;
};

static void read_standing(const struct instance *instance, const struct series *series,
                          struct standing *standing)
{
    struct numbers rest;

    tally_read(series->total, &standing->total);
    if (is_primary(instance)) {
        standing->own = NULL;
        tally_read(series->rest, &rest);
        numbers_copy(&standing->share, &standing->total);
        numbers_subtract_all(&standing->share, &rest);
    } else {
        standing->own = own_tally(instance, series);
        tally_read(standing->own, &standing->share);
    }
}

typedef void tally_changer(struct archive *, struct tally *, const struct numbers *);

/* It uses the effect up. */
static void apply(struct series *series, const struct standing *standing, struct effect *effect,
                  tally_changer *change)
{
    struct archive *archive = archive_of(series->program);
    struct numbers *on_rest = &effect->on_total;

    change(archive, series->total, &effect->on_total);
    if (standing->own)
        change(archive, standing->own, &effect->on_share);
    else
        numbers_subtract_all(on_rest, &effect->on_share);
    if (series->in_primary && !numbers_are_zero(on_rest))
        change(archive, rest_of(series), on_rest);
}

struct tally *share_shortcut(const struct instance *instance, const struct series *series,
                             uint64_t read)
{
    if (series->definition.kind != CTR_KIND_COUNTER || !is_primary(instance) ||
        instance->inheriting)
        return NULL;
    ctr_value rest = series->rest ? series->rest->first_field : 0;

    return wrapping_subtract(series->total->first_field, rest) == (ctr_value)read ? series->total
                                                                                  : NULL;
}

void share_update(struct instance *instance, struct series *series,
                  const struct ctr_reading *reading)
{
    bool is_old = instance->inheriting && series->definition.kind != CTR_KIND_GAUGE;
    struct standing standing;
    struct numbers read;
    struct effect effect;

    numbers_clear(&read);
    if (reading)
        fields_from_reading(&series->definition, reading, &read);
    read_standing(instance, series, &standing);
    effect_of_reading(&series->definition, &read, &standing.share, &standing.total, &effect);
    apply(series, &standing, &effect, is_old ? tally_backdate : tally_add);
}

void shares_end(struct instance *instance)
{
    each_item(series, instance->series) {
        struct standing standing;
        struct effect effect;

        remove_live_instance(series);
        if (series->definition.kind != CTR_KIND_GAUGE && series->definition.kind != CTR_KIND_TIMER)
            continue;
        read_standing(instance, series, &standing);
        if (instance->lasting && series->definition.is_value)
            effect_of_keeping(&standing.share, &standing.total, &effect);
        else
            effect_of_ending(&series->definition, &standing.share, &standing.total, &effect);
        apply(series, &standing, &effect, tally_add);
    }
}

void shares_return(struct instance *instance)
{
    each_item(series, instance->series) {
        struct standing standing;
        struct effect effect;

        add_live_instance(series);
        read_standing(instance, series, &standing);
        effect_of_return(&series->definition, &standing.share, &standing.total, &effect);
        apply(series, &standing, &effect, tally_add);
    }
}

void program_release_values(struct program *program)
{
    each_item(series, program->series) {
        struct numbers total, change;

        if (!series_is_kept(series))
            continue;
        tally_read(series->total, &total);
        fields_of_release(&total, &change);
        tally_add(archive_of(program), series->total, &change);
        if (series->in_primary)
            tally_add(archive_of(program), rest_of(series), &change);
        program->stale_bytes_known = false;
    }
}

static void change_share_alone(struct instance *instance, struct series *series,
                               const struct numbers *share, tally_changer *change)
{
    struct standing standing;
    struct effect effect;

    read_standing(instance, series, &standing);
    numbers_clear(&effect.on_total);
    numbers_copy(&effect.on_share, share);
    numbers_subtract_all(&effect.on_share, &standing.share);
    apply(series, &standing, &effect, change);
}

void share_carry_over(struct instance *instance, struct series *series,
                      const struct instance *earlier, const struct series *earlier_series)
{
    struct standing standing;

    /* A gauge is no count. The next reading brings all of it to the new total. */
    if (series->definition.kind == CTR_KIND_GAUGE)
        return;
    read_standing(earlier, earlier_series, &standing);
    if (series->definition.kind == CTR_KIND_TIMER)
        numbers_set(&standing.share, FIELD_OPEN, 0);
    change_share_alone(instance, series, &standing.share, tally_backdate);
}

void share_overwrite(struct instance *instance, struct series *series, const struct numbers *share)
{
    change_share_alone(instance, series, share, tally_add);
}

static void delete_share(struct instance *instance, struct series *series)
{
    struct archive *archive = archive_of(instance->program);

    if (is_primary(instance)) {
        tally_delete(archive, series->rest);
        series->rest = NULL;
        series->in_primary = false;
    } else {
        tally_delete(archive, own_tally(instance, series));
    }
}

void shares_delete_doomed(struct instance *instance)
{
    size_t kept = 0;

    assert(instance->state == CTR_STATE_LIVE);
    each_item(series, instance->series) {
        if (!series->is_doomed) {
            instance->series.items[kept++] = series;
            continue;
        }
        struct share *share = find_share(instance, series);

        delete_share(instance, series);
        if (share)
            tdelete(share, &instance->shares, compare_shares);
        free(share);
        remove_live_instance(series);
    }
    instance->series.count = kept;
}

void shares_delete(struct instance *instance)
{
    assert(instance->state != CTR_STATE_LIVE);
    each_item(series, instance->series)
        delete_share(instance, series);
    shares_free(instance);
}

void shares_free(struct instance *instance)
{
    tdestroy(instance->shares, free);
    free(instance->series.items);
}
