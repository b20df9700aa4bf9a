/* Describes series in their tallies, and finds them by name. */
#include "common/history/ledger/series.h"

#include "common/history/ledger/account.h"
#include "common/history/ledger/fields.h"
#include "common/history/ledger/slowest.h"
#include "format/name.h"
#include "snapshot/sort.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* Bits of a number in the description. */
enum { IS_VALUE = 1, IS_REMAINDER = 2 };

/* Bytes that a timer takes besides its tallies: its last reading, and its slowest spans. */
enum { TIMER_OVERHEAD = 1000 };

static size_t overhead_of(const struct series *series)
{
    return series->definition.kind == CTR_KIND_TIMER ? TIMER_OVERHEAD : 0;
}

/* A gauge and a value of one name have different fields, so they are different series here. */
static int compare_definitions(const void *left, const void *right)
{
    const struct ctr_series *a = left, *b = right;
    int order = ctr_series_compare(a, b);

    return order ? order : a->is_value - b->is_value;
}

struct series *series_find(const struct program *program, const struct ctr_series *definition)
{
    _Static_assert(offsetof(struct series, definition) == 0, "the tree's items are both");
    struct series **found = tfind(definition, &program->series_by_name, compare_definitions);

    return found ? *found : NULL;
}

struct series *series_restore(struct program *program, struct tally *tally, struct cursor *in,
                              uint64_t *creator)
{
    *creator = get_number(in, UINT64_MAX);
    int64_t born_after = (int64_t)get_number(in, MAX_SAMPLE);
    enum ctr_kind kind = get_number(in, CTR_KIND_TIMER);
    uint64_t flags = get_number(in, UINT64_MAX);
    size_t words = 2 * get_number(in, CTR_MAX_LABELS);
    struct series *series = allocate(1, sizeof(*series) + (words + 1) * sizeof(*series->labels));
    struct ctr_series *definition = &series->definition;

    series->program = program;
    series->total = tally;
    series->born_after = born_after;
    series->is_remainder = flags & IS_REMAINDER;
    definition->kind = kind;
    definition->is_value = flags & IS_VALUE && kind == CTR_KIND_GAUGE;
    definition->name = get_text(in);
    definition->category = get_text(in);
    definition->title = get_text(in);
    definition->help = get_text(in);
    definition->labels = series->labels;
    for (size_t i = 0; i < words; i++)
        series->labels[i] = get_text(in);

    if (in->bad || !kind || tally->stream != program->account->programs_stream ||
        *(void **)must(tsearch(series, &program->series_by_name, compare_definitions)) != series) {
        free(series);
        return NULL;
    }
    program->weight += overhead_of(series);
    archive_of(program)->tally_bytes += overhead_of(series);

    enum health health = health_named(definition->name);

    if (health < HEALTH_SERIES && !compare_definitions(definition, &health_series[health]))
        program->health[health] = series;
    else
        APPEND(&program->series, series);
    program->stale_bytes_known = false;
    program->account->ledger->generation++;
    return series;
}

static struct series *create(struct program *program, const struct ctr_series *definition,
                             uint64_t creator, unsigned flags)
{
    struct buffer description = {0};
    size_t words = 0;

    while (definition->labels[words])
        words++;
    put_number(&description, TALLY_SERIES);
    put_number(&description, program->tally->id);
    put_number(&description, creator);
    put_number(&description, flags & IS_REMAINDER ? 0 : archive_newest(archive_of(program)));
    put_number(&description, definition->kind);
    put_number(&description, flags);
    put_number(&description, words / 2);
    put_text(&description, definition->name);
    put_text(&description, definition->category);
    put_text(&description, definition->title);
    put_text(&description, definition->help);
    for (size_t i = 0; i < words; i++)
        put_text(&description, definition->labels[i]);

    struct tally *tally = program_make_tally(program, program->account->programs_stream,
                                             definition->kind == CTR_KIND_GAUGE, description);
    struct cursor in = description_after(tally, 2);
    struct series *series = series_restore(program, tally, &in, &creator);

    assert(series);
    return series;
}

struct series *series_create(struct program *program, const struct ctr_series *definition,
                             const struct instance *creator)
{
    return create(program, definition, creator ? creator->tally->id : 0,
                  definition->is_value ? IS_VALUE : 0);
}

void help_restore(struct series *series, struct tally *tally, struct cursor *in)
{
    const char *category = get_text(in), *title = get_text(in), *help = get_text(in);

    if (in->bad || !series || series->help)
        return;
    tally_charge(tally, &series->program->weight);
    series->help = tally;
    series->definition.category = category;
    series->definition.title = title;
    series->definition.help = help;
}

void series_set_help(struct series *series, const struct ctr_series *definition)
{
    const struct ctr_series *known = &series->definition;
    struct archive *archive = archive_of(series->program);
    struct buffer description = {0};

    /* A script may well describe a series in only one of the places that update it. */
    if (!*definition->help && *known->help)
        return;
    if (strcmp(known->help, definition->help) == 0 &&
        strcmp(known->title, definition->title) == 0 &&
        strcmp(known->category, definition->category) == 0)
        return;
    put_number(&description, TALLY_HELP);
    put_number(&description, series->total->id);
    put_text(&description, definition->category);
    put_text(&description, definition->title);
    put_text(&description, definition->help);
    tally_delete(archive, series->help);
    series->help = NULL;

    struct tally *tally = tally_create(archive, NULL, false, description.items, description.count);
    struct cursor in = description_after(tally, 2);

    free(description.items);
    help_restore(series, tally, &in);
}

void program_add_health(struct program *program, enum health health, int64_t amount, bool is_old)
{
    struct numbers change;

    numbers_clear(&change);
    numbers_set(&change, 0, amount);
    if (!program->health[health]) {
        series_create(program, &health_series[health], NULL);
        if (health_series[health].kind == CTR_KIND_GAUGE)
            numbers_set(&change, GAUGE_HOLDERS, 1);
    }
    if (is_old)
        tally_backdate(archive_of(program), program->health[health]->total, &change);
    else
        tally_add(archive_of(program), program->health[health]->total, &change);
}

bool series_is_health(const struct series *series)
{
    for (enum health health = 0; health < HEALTH_SERIES; health++)
        if (series->program->health[health] == series)
            return true;
    return false;
}

struct series *series_remainder(const struct series *series)
{
    static const char *const labels[] = {REMAINDER_KEY, REMAINDER_VALUE, NULL};
    struct ctr_series definition = series->definition;

    definition.labels = labels;
    struct series *remainder = series_find(series->program, &definition);

    return remainder ? remainder : create(series->program, &definition, 0, IS_REMAINDER);
}

bool series_is_kept(const struct series *series)
{
    struct numbers total;

    if (!series->definition.is_value)
        return false;
    tally_read(series->total, &total);
    return numbers_get(&total, VALUE_IS_KEPT) != 0;
}

bool series_is_stale(const struct series *series)
{
    return !series->live_instances && series->total->stamp < series->program->tally->stamp &&
           !series_is_kept(series) && !series_is_health(series);
}

void series_delete(struct series *series)
{
    struct program *program = series->program;

    assert(!series->live_instances && !series->in_primary);
    tdelete(series, &program->series_by_name, compare_definitions);
    tally_delete(archive_of(program), series_spans_tally(series));
    series_free_spans(series);
    program->weight -= overhead_of(series);
    archive_of(program)->tally_bytes -= overhead_of(series);
    tally_delete(archive_of(program), series->scrape_offset);
    tally_delete(archive_of(program), series->help);
    tally_delete(archive_of(program), series->total);
    program->stale_bytes_known = false;
    program->account->ledger->generation++;
    free(series);
}

void program_reset_for_scrapers(struct program *program)
{
    each_item(series, program->series) {
        struct numbers total;

        tally_read(series->total, &total);
        if (series->definition.kind == CTR_KIND_GAUGE || numbers_are_zero(&total))
            continue;
        if (!series->scrape_offset) {
            struct buffer description = {0};

            put_number(&description, TALLY_SCRAPE_OFFSET);
            put_number(&description, series->total->id);
            series->scrape_offset = program_make_tally(program, NULL, false, description);
        }
        tally_set(archive_of(program), series->scrape_offset, &total);
    }
}
