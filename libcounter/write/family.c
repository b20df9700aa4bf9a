/*
 * Families: a name with label keys, whose series are looked up by their label values.
 *
 * Defining a family defines its overflow series, in which every value is CTR_OVERFLOW_LABEL. That
 * publishes the name and the keys, and its record counts the family's series against the limit for
 * all processes that share the arena. Whatever cannot have a series of its own counts there.
 */
#include <errno.h>
#include <string.h>

#include "write/define.h"
#include "write/family_cache.h"
#include "write/histogram.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/private.h"

#define FAMILY_CHAINS 64

/* What a process knows of a family. There is one for each name and order of keys. */
struct family_state {
    struct ctr_family_cache cache;
    struct ctr_handle *overflow;
    struct ctr_layout_record *overflow_record; /* NULL if the family could not be published */
    struct ctr_definition definition;          /* its strings are in that record */
    const char *keys[CTR_MAX_LABELS];          /* so are these, which are in the caller's order */
    struct ctr_family family;                  /* what the functions that define one give out */
    struct family_state *next;
};

/* Every state, by its overflow record, so that defining a family again takes no memory. */
static struct family_state *chains[FAMILY_CHAINS];

static struct family_state unpublished = {.overflow = &ctr_sink, .family.state = &unpublished};

/* The keys are those of the state's family, but perhaps in another order. */
static bool has_keys(const struct family_state *state, const char *const *keys)
{
    for (unsigned i = 0; keys[i]; i++)
        if (strcmp(state->keys[i], keys[i]) != 0)
            return false;
    return true;
}

static struct family_state *new_state(struct ctr_handle *overflow, struct ctr_layout_record *record,
                                      const char *const *keys)
{
    struct family_state *state = ctr_private_allocate(sizeof *state);
    const char *labels[2 * CTR_MAX_LABELS + 1];

    if (!state)
        return NULL;
    state->cache.seed = ctr_own_header()->id;
    state->cache.value_count = record->label_count;
    state->overflow = overflow;
    state->overflow_record = record;
    state->family.state = state;
    ctr_record_unpack(record, &state->definition, labels);
    for (unsigned i = 0; keys[i]; i++)
        state->keys[i] = ctr_find_label(labels, keys[i])[0];
    return state;
}

/* Threads that race here may each add a state. Both work, and count against the one limit. */
static struct family_state *find_or_add_state(struct ctr_handle *overflow,
                                              const struct ctr_series_parts *parts,
                                              const char *const *keys)
{
    struct family_state **chain = &chains[parts->record->hash % FAMILY_CHAINS];
    struct family_state *state;

    for (state = follow(chain); state; state = state->next)
        if (state->overflow == overflow && has_keys(state, keys))
            return state;
    state = new_state(overflow, parts->record, keys);
    if (!state) {
        ctr_note_unbound(parts->record);
        return &unpublished;
    }
    state->next = follow(chain);
    while (!compare_and_swap(chain, &state->next, state))
        continue;
    return state;
}

static struct family_state *define_family(const struct ctr_definition *definition,
                                          const char *const *keys)
{
    static const char *const no_keys[] = {NULL};
    /* One more label than is allowed is passed on, so that the definition is refused for it. */
    const char *labels[2 * (CTR_MAX_LABELS + 1) + 1] = {NULL};
    struct ctr_series_parts parts;

    if (!keys)
        keys = no_keys;
    for (size_t i = 0; i <= CTR_MAX_LABELS && keys[i]; i++) {
        labels[2 * i] = keys[i];
        labels[2 * i + 1] = CTR_OVERFLOW_LABEL;
    }

    struct ctr_handle *overflow = ctr_define(definition, labels, NULL, &parts);

    if (!overflow)
        return &unpublished;

    int saved_errno = errno;

    ctr_pin_arena();
    if (ctr_layout_has_histogram(definition->kind))
        ctr_reserve_row(ctr_own_writer, parts.part);
    ctr_unpin_arena();

    struct family_state *state = find_or_add_state(overflow, &parts, keys);

    errno = saved_errno;
    return state;
}

static struct family_state *state_of(struct ctr_family *family)
{
    void *state = follow(&family->state);

    if (unlikely(!state))
        state = publish_once(&family->state, define_family(family->definition, family->keys));
    return state;
}

void ctr_handle_bind_family(struct ctr_family *family)
{
    state_of(family);
}

/* The cache gets the record's copies of the values, since the caller may reuse its buffers. */
static void remember(struct family_state *state, const struct ctr_layout_record *record,
                     struct ctr_handle *handle)
{
    const char *labels[2 * CTR_MAX_LABELS + 1], *values[CTR_MAX_LABELS];
    struct ctr_definition unused;
    int saved_errno = errno;

    ctr_record_unpack(record, &unused, labels);
    for (unsigned i = 0; i < state->cache.value_count; i++)
        values[i] = ctr_find_label(labels, state->keys[i])[1];
    ctr_family_cache_add(&state->cache, values, handle);
    errno = saved_errno;
}

/* Values that overflow are never cached, so that endless ones take no memory. */
__attribute__((noinline)) static struct ctr_handle *define_member(struct family_state *state,
                                                                  const char *const *values)
{
    const char *labels[2 * CTR_MAX_LABELS + 1] = {NULL};
    struct ctr_series_parts parts;

    if (!state->overflow_record)
        return state->overflow;
    for (size_t i = 0; i < state->cache.value_count; i++) {
        labels[2 * i] = state->keys[i];
        labels[2 * i + 1] = values[i] ? values[i] : "";
    }

    struct ctr_handle *handle =
        ctr_define(&state->definition, labels, state->overflow_record, &parts);

    if (!handle)
        return state->overflow;
    remember(state, parts.record, handle);
    return handle;
}

static inline __attribute__((always_inline)) struct ctr_handle *
find_member(struct family_state *state, const char *const *values, unsigned count)
{
    struct ctr_handle *handle = ctr_family_cache_find(&state->cache, values, count);

    return likely(handle) ? handle : define_member(state, values);
}

/* Most families have one key or two. With their number known, the values stay in registers. */
void *ctr_handle_with(struct ctr_family *family, const char *const *values)
{
    struct family_state *state = state_of(family);

    switch (state->cache.value_count) {
    case 1:
        return find_member(state, values, 1);
    case 2:
        return find_member(state, values, 2);
    default:
        return find_member(state, values, state->cache.value_count);
    }
}

void ctr_family_limit(struct ctr_family *family, size_t limit)
{
    struct ctr_layout_record *record = state_of(family)->overflow_record;

    if (record)
        store_relaxed(&record->family_limit, 1 + (limit < CTR_MAX_SERIES ? limit : CTR_MAX_SERIES));
}

static struct ctr_family *define_of_kind(enum ctr_layout_kind kind, const char *category,
                                         const char *title, const char *help,
                                         const char *const *keys)
{
    return &define_family(&(struct ctr_definition){category, title, help, kind}, keys)->family;
}

__attribute__((cold, noinline)) static void *refuse_kind(const struct family_state *state,
                                                         enum ctr_layout_kind kind)
{
    struct ctr_key key;

    if (state->overflow_record && ctr_key_from_record(&key, state->overflow_record)) {
        key.kind = kind;
        ctr_note_refusal(ctr_own_writer, &key, CTR_LAYOUT_KIND_CLASH);
    }
    return &ctr_sink;
}

static void *member_of_kind(enum ctr_layout_kind kind, struct ctr_family *family,
                            const char *const *values)
{
    if (unlikely(state_of(family)->definition.kind != kind))
        return refuse_kind(state_of(family), kind);
    return ctr_handle_with(family, values);
}

/* The two functions of each kind, such as ctr_counter_family_define() and ctr_counter_with(). */
#define FAMILY_FUNCTIONS(type, kind)                                                               \
    struct ctr_family *type##_family_define(const char *category, const char *title,               \
                                            const char *help, const char *const *keys)             \
    {                                                                                              \
        return define_of_kind(kind, category, title, help, keys);                                  \
    }                                                                                              \
    struct type *type##_with(struct ctr_family *family, const char *const *values)                 \
    {                                                                                              \
        return member_of_kind(kind, family, values);                                               \
    }

FAMILY_FUNCTIONS(ctr_counter, CTR_LAYOUT_COUNTER)
FAMILY_FUNCTIONS(ctr_gauge, CTR_LAYOUT_GAUGE)
FAMILY_FUNCTIONS(ctr_histogram, CTR_LAYOUT_HISTOGRAM)
FAMILY_FUNCTIONS(ctr_timer, CTR_LAYOUT_TIMER)
FAMILY_FUNCTIONS(ctr_process_gauge, CTR_LAYOUT_PROCESS_GAUGE)
FAMILY_FUNCTIONS(ctr_value, CTR_LAYOUT_VALUE)
