/* Chooses the spans that are worth a note, and reads them back. */
#include "common/history/ledger/slowest.h"

#include "common/base/clock.h"
#include "common/history/ledger/account.h"
#include "common/history/store/tiers.h"

#include <stdlib.h>
#include <string.h>

struct waiting_span {
    uint64_t rank; /* its duration plus 1, since a rank of 0 is NOTE_ALWAYS_KEPT */
    struct buffer content;
};

struct span_history {
    struct tally *tally;                      /* NULL before the first note */
    struct waiting_span waiting[CTR_SLOWEST]; /* by falling rank; the unused ones are zeroed */
    int64_t minute;                           /* which sample of tier 1 the next ranks are of */
    uint64_t minute_ranks[CTR_SLOWEST];       /* the highest that it has had, in no order */
};

static struct span_history *history_of(struct series *series)
{
    if (!series->spans)
        series->spans = allocate(1, sizeof(*series->spans));
    return series->spans;
}

static struct buffer encode_span(const struct ctr_slow_span *span, uint64_t run)
{
    struct ctr_pool pool = {0};
    struct buffer content = {0};

    put_number(&content, span->time / MICROSECOND);
    put_number(&content, run);
    put_number(&content, span->pid);
    put_signed(&content, span->tid - span->pid);
    put_text(&content, must((char *)ctr_pool_text(&pool, span->note)));
    ctr_pool_release(&pool);
    return content;
}

void series_offer_span(struct series *series, const struct instance *instance,
                       const struct ctr_slow_span *span)
{
    struct waiting_span *waiting = history_of(series)->waiting;
    uint64_t rank = (uint64_t)span->duration + 1;
    size_t place = CTR_SLOWEST - 1;

    if (rank <= waiting[place].rank)
        return;
    if (!waiting[0].rank)
        APPEND(&series->program->account->ledger->with_waiting_spans, series);
    free(waiting[place].content.items);
    for (; place > 0 && waiting[place - 1].rank < rank; place--)
        waiting[place] = waiting[place - 1];
    waiting[place] = (struct waiting_span){rank, encode_span(span, instance->run)};
}

static void clear_waiting(struct span_history *history)
{
    for (size_t i = 0; i < CTR_SLOWEST; i++) {
        free(history->waiting[i].content.items);
        history->waiting[i] = (struct waiting_span){0};
    }
}

/* False if the minute has had enough that were as slow. */
static bool enter_in_minute(struct span_history *history, int64_t minute, uint64_t rank)
{
    uint64_t *lowest = history->minute_ranks;

    if (history->minute != minute)
        memset(history->minute_ranks, 0, sizeof(history->minute_ranks));
    history->minute = minute;
    for (size_t i = 1; i < CTR_SLOWEST; i++)
        if (history->minute_ranks[i] < *lowest)
            lowest = &history->minute_ranks[i];
    if (rank <= *lowest)
        return false;
    *lowest = rank;
    return true;
}

static struct tally *make_tally(struct series *series)
{
    struct program *program = series->program;
    struct stream *stream =
        archive_stream(archive_of(program), STREAM_SPANS, program->account->uid);
    struct buffer description = {0};

    put_number(&description, TALLY_SPANS);
    put_number(&description, series->total->id);
    return program_make_tally(program, stream, false, description);
}

static void store_waiting(struct series *series)
{
    struct archive *archive = archive_of(series->program);
    struct span_history *history = series->spans;
    int64_t minute = archive_newest(archive) / tier_steps[1];

    if (!history->tally)
        history->tally = make_tally(series);
    for (size_t i = 0; i < CTR_SLOWEST && history->waiting[i].rank; i++) {
        const struct waiting_span *span = &history->waiting[i];

        if (enter_in_minute(history, minute, span->rank) || i == 0)
            tally_add_note(archive, history->tally, span->rank,
                           cursor_over(span->content.items, span->content.count));
    }
    clear_waiting(history);
}

void ledger_store_spans(struct ledger *ledger)
{
    each_item(series, ledger->with_waiting_spans)
        store_waiting(series);
    ledger->with_waiting_spans.count = 0;
}

struct span_listing {
    span_visitor *visit;
    void *context;
};

static void take_note(void *context, uint64_t rank, struct cursor content)
{
    const struct span_listing *listing = context;
    struct ctr_slow_span span = {.duration = (int64_t)(rank - 1)};

    span.time = (int64_t)get_number(&content, INT64_MAX / MICROSECOND) * MICROSECOND;
    uint64_t run = get_number(&content, UINT64_MAX);

    span.pid = (int64_t)get_number(&content, INT32_MAX);
    span.tid = span.pid + (int32_t)get_signed(&content);
    span.note = get_text(&content);
    if (!content.bad && span.duration >= 0 && span.tid >= 0)
        listing->visit(listing->context, &span, run);
}

/*
 * An arena is read a little after its sample's time, so a span may be in the sample before or after
 * its own. Once samples have been merged, it is in the last of its minute or hour.
 */
void series_list_spans(struct past_reader *past, const struct series *series, int64_t after,
                       int64_t through, span_visitor *visit, void *context)
{
    const struct span_history *history = series->spans;
    struct span_listing listing = {visit, context};

    if (!history)
        return;
    if (history->tally && through != NOW) {
        int64_t step = tier_steps[through < history->tally->stream->left[1] ? 2 : 1];

        through += step - through % step;
    }
    if (through >= archive_newest(past_archive(past)))
        through = NOW;
    past_notes(past, history->tally, after - 1, through, take_note, &listing);
    for (size_t i = 0; i < CTR_SLOWEST && history->waiting[i].rank; i++) {
        const struct waiting_span *span = &history->waiting[i];

        take_note(&listing, span->rank, cursor_over(span->content.items, span->content.count));
    }
}

struct tally *series_spans_tally(const struct series *series)
{
    return series->spans ? series->spans->tally : NULL;
}

void series_restore_spans(struct series *series, struct tally *tally)
{
    if (!tally->stream || tally->stream->role != STREAM_SPANS || series_spans_tally(series))
        return;
    tally_charge(tally, &series->program->weight);
    history_of(series)->tally = tally;
}

void series_free_spans(struct series *series)
{
    struct series_list *list = &series->program->account->ledger->with_waiting_spans;

    if (!series->spans)
        return;
    for (size_t i = 0; series->spans->waiting[0].rank && i < list->count; i++)
        if (list->items[i] == series)
            list->items[i] = list->items[--list->count];
    clear_waiting(series->spans);
    free(series->spans);
    series->spans = NULL;
}
