/* Copies and checks the record that names a series. */
#include "read/record.h"

#include <string.h>

struct text_cursor {
    const char *next, *end;
    bool bad;
};

static const char *take_string(struct text_cursor *cursor, size_t limit)
{
    const char *string = cursor->next;
    const char *end = memchr(string, '\0', cursor->end - string);

    if (!end || (size_t)(end - string) > limit) {
        cursor->bad = true;
        return "";
    }
    cursor->next = end + 1;
    return string;
}

static void take_labels(struct text_cursor *cursor, const char **labels, unsigned count)
{
    const char *previous = "";

    for (unsigned i = 0; i < count; i++) {
        const char *key = take_string(cursor, CTR_MAX_LABEL);

        if (strcmp(previous, key) >= 0)
            cursor->bad = true;
        previous = key;
        *labels++ = key;
        *labels++ = take_string(cursor, CTR_MAX_LABEL);
    }
    *labels = NULL;
}

/* Whether a snapshot would write these four characters for one byte: see ctr_pool_text(). */
static bool looks_escaped(const char *text)
{
    if (text[0] != '\\' || text[1] != 'x' || !text[2] || !text[3])
        return false;
    return (strchr("89abcdef", text[2]) && strchr("0123456789abcdef", text[3])) ||
           !strncmp(text + 2, "5c", 2);
}

/*
 * A byte that is not UTF-8 will be shown as \xe9, say. A label that has those very characters is
 * another series, and so has its backslash shown as \x5c.
 */
static void keep_labels_apart(struct ctr_record *record)
{
    char *to = record->escaped;

    for (const char **label = record->labels; *label; label++) {
        const char *from = *label;

        if (!strchr(from, '\\'))
            continue;
        *label = to;
        for (; *from; from++) {
            *to++ = *from;
            if (looks_escaped(from))
                to = stpcpy(to, "x5c");
        }
        *to++ = '\0';
    }
}

static bool split_text(struct ctr_record *record, size_t size, unsigned label_count)
{
    struct text_cursor cursor = {.next = record->text, .end = record->text + size};
    struct ctr_series *series = &record->series;

    series->name = take_string(&cursor, CTR_MAX_NAME);
    take_labels(&cursor, record->labels, label_count);
    keep_labels_apart(record);
    series->labels = record->labels;
    series->category = take_string(&cursor, CTR_MAX_NAME);
    series->title = take_string(&cursor, CTR_MAX_NAME);
    series->help = take_string(&cursor, CTR_MAX_HELP);
    return !cursor.bad && *series->name;
}

/* To a reader, process gauges and values are gauges. */
static struct ctr_series series_of_kind(unsigned kind)
{
    if (kind == CTR_LAYOUT_PROCESS_GAUGE || kind == CTR_LAYOUT_VALUE)
        return (struct ctr_series){.kind = CTR_KIND_GAUGE, .is_value = kind == CTR_LAYOUT_VALUE};
    return (struct ctr_series){.kind = kind};
}

int ctr_record_read(const struct ctr_map *map, uint32_t offset, struct ctr_record *record,
                    struct ctr_error *error)
{
    const struct ctr_layout_record *shared = ctr_map_at(map, offset, sizeof *shared, 4);

    if (!shared)
        return ctr_damaged(error, "record", offset);
    unsigned kind = __atomic_load_n(&shared->kind, __ATOMIC_RELAXED);
    unsigned label_count = __atomic_load_n(&shared->label_count, __ATOMIC_RELAXED);
    uint32_t size = ctr_load32(&shared->text_size);

    record->kind = kind <= CTR_LAYOUT_VALUE ? kind : 0;
    record->series = series_of_kind(record->kind);
    record->part = 0;
    record->size = sizeof *shared;
    if (!record->kind)
        return 0;
    if (size > sizeof record->text || label_count > CTR_MAX_LABELS ||
        !ctr_map_at(map, offset, sizeof *shared + size, 4))
        return ctr_damaged(error, "record", offset);
    record->size += size;
    memcpy(record->text, shared->text, size);
    if (!split_text(record, size, label_count))
        return ctr_damaged(error, "text in the record", offset);
    size_t part_size = ctr_layout_part_size(&map->fixed, kind);

    if (!part_size)
        return 0;
    record->part = ctr_load32(&shared->part);
    if (!ctr_map_at(map, record->part, part_size, CTR_LAYOUT_LINE))
        return ctr_damaged(error, ctr_layout_has_histogram(kind) ? "histogram" : "part",
                           record->part);
    return 0;
}
