/* Compares each reading of a source with the last, and writes the difference to an arena. */
#include "common/relay/relay.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/format/input/load.h"
#include "common/format/json.h"
#include "read/find.h"
#include "snapshot/merge.h"
#include "snapshot/sort.h"
#include "write/relay.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/param.h>
#include <unistd.h>

/* Readers wait for a round so many intervals, and the time that a reading may take. */
#define ROUNDS_OF_PATIENCE 3

/* So few series that have passed are not worth a new arena, which looks like a restart. */
#define PASSED_SERIES_KEPT 1000

/* A count that falls by less than one part in this many has wavered, as iowait does. */
#define WAVER_PART 100

/* A count of so many, or of so many milliseconds, may well have risen from zero in one round. */
#define SMALL_COUNT 1000000

struct relayed_series {
    struct ctr_series_parts parts; /* record is NULL while it is not in the arena */
    struct ctr_reading increase;   /* to be added in this round */
    bool is_present;               /* in the last reading */
};

struct relay {
    struct relay_settings settings;
    struct ctr_writer writer;
    int saved;     /* the locked file that has the last reading, or -1 */
    bool has_read; /* the source, at least once */

    /* Each series since the arena was made, sorted, as it was last read; and a list beside it. */
    struct ctr_snapshot known;
    LIST(struct relayed_series) relayed;
};

static void open_arena(struct relay *relay)
{
    const struct relay_settings *settings = &relay->settings;
    mode_t more_rights = settings->is_public ? S_IRGRP | S_IROTH : 0;
    int64_t patience =
        MIN((ctr_value)settings->interval * ROUNDS_OF_PATIENCE + settings->timeout, INT64_MAX / 2);
    int result = ctr_relay_open(&relay->writer, settings->program, more_rights, patience);

    if (result)
        die("cannot make an arena in '%s': %s", ctr_directory(), strerror(-result));
}

/* systemd empties /dev/shm of a dynamic user's files when its service stops. */
static char *saved_path(const struct relay_settings *settings)
{
    const char *directory = getenv("RUNTIME_DIRECTORY");
    struct text path = {0};

    text_printf(&path, "%s/.ctr-relay.%u.%s.", directory ? directory : ctr_directory(), geteuid(),
                settings->is_public ? "public" : "private");
    text_add_escaped(&path, settings->program, "/");
    return path.data;
}

static int open_saved(const struct relay_settings *settings)
{
    char *path = saved_path(settings);
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
    struct stat status;

    if (fd >= 0 && (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
                    status.st_nlink != 1)) {
        close(fd);
        fd = -1;
        errno = EEXIST;
    }
    if (fd < 0)
        warning("%s: %s; what is counted during a restart will be missed", path, strerror(errno));
    else if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK)
        die("another process publishes %s already, and both would be counted", settings->program);
    free(path);
    return fd;
}

/* A file that a kill has cut short is no JSON, and the next reading is then a first. */
static void load_saved(struct relay *relay)
{
    struct input input = {.path = "", .fd = relay->saved};
    struct ctr_snapshot *known = &relay->known;
    struct ctr_error ignored;

    relay->has_read = !input_load(&input, &ignored) && !json_format.read(&input, known, &ignored) &&
                      known->origins && !strcmp(known->origins->path, relay->settings.source);
    input_unload(&input);
    if (!relay->has_read)
        ctr_snapshot_release(known);
    ctr_snapshot_sort(known);
    for (size_t i = 0; i < known->series_count; i++)
        APPEND(&relay->relayed, (struct relayed_series){0});
}

/* The old reading goes first: if that stayed, the next relay would count this round again. */
static void save(const struct relay *relay)
{
    struct text json = {0};

    if (ftruncate(relay->saved, 0))
        return;
    for (size_t position = 0; json_add_snapshot_piece(&json, &relay->known, &position);)
        continue;
    (void)!pwrite(relay->saved, json.data, json.length, 0);
    text_release(&json);
}

struct relay *relay_open(struct relay_settings settings)
{
    if (access(ctr_directory(), W_OK))
        die("cannot make an arena in '%s': %s", ctr_directory(), strerror(errno));
    int saved = open_saved(&settings);
    struct relay *relay = allocate(1, sizeof(*relay));

    relay->settings = settings;
    relay->saved = saved;
    load_saved(relay);
    open_arena(relay);
    return relay;
}

void relay_close(struct relay *relay)
{
    if (!relay)
        return;
    ctr_relay_close(&relay->writer);
    if (relay->saved >= 0)
        close(relay->saved);
    ctr_snapshot_release(&relay->known);
    free(relay->relayed.items);
    free(relay);
}

static int compare_series(const void *a, const void *b)
{
    return ctr_series_compare(a, b);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct ctr_series *)a)->name, ((const struct ctr_series *)b)->name);
}

static const struct ctr_series *find_known(const struct relay *relay, const struct ctr_series *like,
                                           int (*compare)(const void *, const void *))
{
    if (!relay->known.series_count)
        return NULL;
    return bsearch(like, relay->known.series, relay->known.series_count, sizeof(*like), compare);
}

ctr_value relay_last_count(const struct relay *relay, const struct ctr_series *counter)
{
    const struct ctr_series *known = find_known(relay, counter, compare_series);

    return known ? known->reading.value : 0;
}

static bool is_small(const struct ctr_series *count)
{
    const char *last_word = strrchr(count->name, '_');
    bool is_time = last_word && !strcmp(last_word, "_ns");

    return count->reading.value / (is_time ? MILLISECOND : 1) <= SMALL_COUNT;
}

/*
 * Most sources show a count only from its first event. But a name can also be new because the
 * source could not read it until now, and then all of its past would look like one burst.
 */
static bool rose_from_zero(const struct relay *relay, const struct ctr_series *series)
{
    return relay->has_read && (is_small(series) || find_known(relay, series, compare_names));
}

/*
 * Finds how far a count has risen, and changes now to what the next reading is to be compared with.
 * Returns whether the count has started again from zero.
 */
static bool find_increase(struct ctr_pool *pool, struct ctr_reading before, struct ctr_reading *now,
                          struct ctr_reading *rise)
{
    *rise = *now;
    if (!before.value)
        return false;
    if (now->distribution) {
        rise->distribution =
            must(ctr_distribution_subtract(pool, now->distribution, before.distribution));
        rise->value = ctr_distribution_count(rise->distribution);
    } else {
        rise->value = now->value > before.value ? now->value - before.value : 0;
    }
    /* Of a histogram, this is how far those buckets fell that did. */
    ctr_value fall = before.value + rise->value - now->value;

    if (fall > before.value / WAVER_PART) {
        *rise = *now;
        return true;
    }
    if (fall) {
        must_succeed(ctr_reading_add(pool, &before, rise));
        *now = before;
    }
    return false;
}

/* After the source's restart, its next error may be number 1 as the last one was. */
static void restart_absent_counts(struct relay *relay)
{
    static const struct ctr_distribution empty = {.last = CTR_UNKNOWN, .preempted = CTR_UNKNOWN};

    for (size_t i = 0; i < relay->relayed.count; i++) {
        struct ctr_series *series = &relay->known.series[i];

        if (relay->relayed.items[i].is_present || series->kind == CTR_KIND_GAUGE ||
            !is_small(series))
            continue;
        series->reading.value = 0;
        if (series->reading.distribution)
            series->reading.distribution = &empty;
    }
}

/* Replaces what is known by that and a sorted reading. Returns how many series are new. */
static size_t take_in(struct relay *relay, struct ctr_snapshot *reading)
{
    const struct ctr_snapshot *known = &relay->known;
    struct ctr_snapshot next = {0};
    __typeof__(relay->relayed) relayed = {0};
    struct ctr_origin draft = {.path = relay->settings.source, .program = relay->settings.program};
    const struct ctr_origin *origin = must(ctr_snapshot_add_origin(&next, &draft));
    bool has_restarted = false;

    for (size_t old = 0, new = 0; old < known->series_count || new < reading->series_count;) {
        int order = old < known->series_count ? -1 : 1;

        if (old < known->series_count && new < reading->series_count)
            order = ctr_series_compare(&known->series[old], &reading->series[new]);
        struct ctr_series series = order < 0 ? known->series[old] : reading->series[new];
        struct relayed_series entry = {.is_present = order >= 0};
        bool is_count = series.kind != CTR_KIND_GAUGE;

        if (order <= 0)
            entry.parts = relay->relayed.items[old].parts;
        if (order == 0 && is_count)
            has_restarted |= find_increase(&reading->pool, known->series[old].reading,
                                           &series.reading, &entry.increase);
        else if (order > 0 && is_count && rose_from_zero(relay, &series))
            entry.increase = series.reading;
        series.origin = origin;
        must(ctr_snapshot_add_series(&next, &series));
        APPEND(&relayed, entry);
        old += order <= 0;
        new += order >= 0;
    }
    size_t added = next.series_count - known->series_count;

    ctr_snapshot_release(&relay->known);
    free(relay->relayed.items);
    relay->known = next;
    relay->relayed = relayed;
    if (has_restarted)
        restart_absent_counts(relay);
    return added;
}

/* The old arena ends first, or its gauges would be added to the new one's. */
static void renew_arena(struct relay *relay)
{
    size_t kept = 0;

    ctr_relay_close(&relay->writer);
    open_arena(relay);
    for (size_t i = 0; i < relay->relayed.count; i++) {
        if (!relay->relayed.items[i].is_present)
            continue;
        relay->known.series[kept] = relay->known.series[i];
        relay->relayed.items[kept] = relay->relayed.items[i];
        relay->relayed.items[kept++].parts.record = NULL;
    }
    relay->known.series_count = relay->relayed.count = kept;
}

static enum ctr_layout_kind layout_kind(const struct ctr_series *series)
{
    return series->is_value ? CTR_LAYOUT_VALUE : (enum ctr_layout_kind)series->kind;
}

static bool define(struct relay *relay, const struct ctr_series *series,
                   enum ctr_layout_reason *reason)
{
    struct ctr_series_parts *parts = &relay->relayed.items[series - relay->known.series].parts;
    struct ctr_definition definition = {NULL, series->name, series->help, layout_kind(series)};

    if (ctr_relay_define(&relay->writer, &definition, series->labels, parts, reason))
        return true;
    parts->record = NULL;
    return false;
}

/*
 * Adds the series that are new to the arena, or tells of their loss. It returns false instead if
 * those that have passed are in the way, by their room or by the kind that they gave a name.
 */
static bool define_series(struct relay *relay, bool some_have_passed)
{
    const struct ctr_series *up =
        find_known(relay, &(struct ctr_series){.name = CTR_UP}, compare_names);
    enum ctr_layout_reason reason;
    size_t count = 0;

    assert(relay->relayed.count == relay->known.series_count && (!up || relay->relayed.items));
    if (up)
        define(relay, up, &reason);
    each_pointer(entry, relay->relayed)
        count += entry->is_present && entry->parts.record;
    for (size_t i = 0; i < relay->relayed.count; i++) {
        const struct ctr_series *series = &relay->known.series[i];

        if (!relay->relayed.items[i].is_present || relay->relayed.items[i].parts.record)
            continue;
        reason = CTR_LAYOUT_PAST_LIMIT;
        if (count < RELAY_MAX_SERIES && define(relay, series, &reason))
            count++;
        else if (some_have_passed &&
                 (reason == CTR_LAYOUT_KIND_CLASH || reason == CTR_LAYOUT_NO_ROOM))
            return false;
        else
            ctr_relay_refuse(&relay->writer, series->name, reason);
    }
    return true;
}

/* A value keeps as many decimals as fit in 64 bits, and stops at the ends of that range. */
static void write_level(struct ctr_writer *writer, const struct ctr_series_parts *parts,
                        const struct ctr_series *series)
{
    ctr_value digits = series->reading.value;
    unsigned scale = series->is_value ? CTR_LAYOUT_MAX_SCALE : 0;

    for (; scale && (digits > INT64_MAX || digits < -INT64_MAX); scale--)
        digits /= 10;
    digits = MAX(-INT64_MAX, MIN(digits, INT64_MAX));
    ctr_relay_set(writer, parts, (int64_t)digits, scale,
                  series->is_value ? series->reading.level->set_at : 0);
}

static void write_increase(struct ctr_writer *writer, const struct relayed_series *entry,
                           const struct ctr_distribution *whole)
{
    const struct ctr_distribution *observed = entry->increase.distribution;
    ctr_value amount = observed ? observed->sum : entry->increase.value;

    for (size_t i = 0; observed && i < observed->bucket_count; i++) {
        unsigned index = observed->buckets[i].index;
        int64_t value = ctr_bucket_min(index) + (ctr_bucket_max(index) - ctr_bucket_min(index)) / 2;

        value = MAX(whole->min, MIN(value, whole->max));
        ctr_relay_observe(writer, &entry->parts, value, observed->buckets[i].count);
    }
    ctr_relay_add(writer, &entry->parts, MIN(amount, INT64_MAX));
}

void relay_publish(struct relay *relay, struct ctr_snapshot *reading, bool is_whole)
{
    ctr_snapshot_sort(reading);
    size_t added = take_in(relay, reading);
    size_t passed = relay->known.series_count - reading->series_count;

    /* While the source is down, or partly so, nothing is new, and its counts are remembered. */
    bool is_cluttered =
        is_whole && added && passed > PASSED_SERIES_KEPT && passed > reading->series_count;

    if (is_cluttered || !define_series(relay, is_whole && added && passed)) {
        renew_arena(relay);
        define_series(relay, false);
    }
    if (is_whole) {
        relay->has_read = true;
        save(relay);
    }
    ctr_relay_note_round(&relay->writer, is_whole);
    ctr_each_loss(loss, reading)
        ctr_relay_refuse(&relay->writer, loss->name, (enum ctr_layout_reason)loss->cause);
    for (size_t i = 0; i < relay->relayed.count; i++) {
        const struct ctr_series *series = &relay->known.series[i];
        const struct relayed_series *entry = &relay->relayed.items[i];

        if (!entry->parts.record)
            continue;
        if (series->kind != CTR_KIND_GAUGE)
            write_increase(&relay->writer, entry, series->reading.distribution);
        else if (entry->is_present)
            write_level(&relay->writer, &entry->parts, series);
        else
            ctr_relay_unset(&entry->parts);
    }
    ctr_snapshot_release(reading);
}
