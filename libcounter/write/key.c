/* Folds a definition's name, sorts its labels, holds it to the limits and hashes it. */
#include "write/key.h"

#include <string.h>

#define DESCRIPTIONS 3 /* category, title and help */

static uint64_t hash_string(uint64_t hash, struct ctr_key_string string)
{
    return ctr_hash_text(hash, string.text, string.size - 1);
}

static struct ctr_key_string measure(const char *text)
{
    if (!text)
        text = "";
    return (struct ctr_key_string){text, strlen(text) + 1};
}

/* Keeps the labels sorted by key, by insertion. Returns false for a repeated key. */
static bool insert_label(struct ctr_key *key, struct ctr_key_string name,
                         struct ctr_key_string value)
{
    struct ctr_key_string *first = key->strings + 1;
    struct ctr_key_string *pair = first + 2 * key->label_count;
    int order = -1;

    for (; pair > first; pair -= 2) {
        order = strcmp(pair[-2].text, name.text);
        if (order <= 0)
            break;
        memcpy(pair, pair - 2, 2 * sizeof *pair);
    }
    pair[0] = name;
    pair[1] = value;
    key->label_count++;
    return order != 0;
}

static bool add_labels(struct ctr_key *key, const char *const *labels,
                       enum ctr_layout_reason *reason)
{
    for (; labels && labels[0]; labels += 2) {
        struct ctr_key_string name = measure(labels[0]), value = measure(labels[1]);

        /* A sum, so that the order of the labels does not matter. */
        key->hash += hash_string(hash_string(key->name_hash, name), value);
        *reason = CTR_LAYOUT_PAST_LIMIT;
        if (key->label_count == CTR_MAX_LABELS || name.size > CTR_MAX_LABEL + 1 ||
            value.size > CTR_MAX_LABEL + 1)
            return false;
        *reason = CTR_LAYOUT_INVALID;
        if (!labels[1] || name.size == 1 || !insert_label(key, name, value))
            return false;
    }
    return true;
}

/* Folding gives nothing both for a name that is too long and for one with no letter in it. */
static bool refuse_name(struct ctr_key *key, struct ctr_key_string category,
                        struct ctr_key_string title, enum ctr_layout_reason *reason)
{
    size_t length = title.size - 1 < CTR_MAX_NAME ? title.size - 1 : CTR_MAX_NAME;

    *(char *)mempcpy(key->name, title.text, length) = '\0';
    key->hash = hash_string(hash_string(0, category), title);
    *reason =
        category.size + title.size > CTR_MAX_NAME ? CTR_LAYOUT_PAST_LIMIT : CTR_LAYOUT_INVALID;
    return false;
}

/* How many of the strings tell one series from another: the name, and the labels. */
static unsigned count_identity(const struct ctr_key *key)
{
    return 1 + 2 * key->label_count;
}

bool ctr_key_make(struct ctr_key *key, const struct ctr_definition *definition,
                  const char *const *labels, enum ctr_layout_reason *reason)
{
    struct ctr_key_string category = measure(definition->category);
    struct ctr_key_string title = measure(definition->title), help = measure(definition->help);
    size_t length = ctr_fold_name(key->name, category.text, title.text, NULL);

    key->kind = definition->kind;
    if (!length)
        return refuse_name(key, category, title, reason);
    key->label_count = 0;
    key->strings[0] = (struct ctr_key_string){key->name, length + 1};
    key->name_hash = hash_string(0, key->strings[0]);
    key->hash = key->name_hash;
    if (!add_labels(key, labels, reason))
        return false;

    struct ctr_key_string *descriptions = key->strings + count_identity(key);

    descriptions[0] = category;
    descriptions[1] = title;
    descriptions[2] = help;
    key->text_size = 0;
    for (unsigned i = 0; i < count_identity(key) + DESCRIPTIONS; i++)
        key->text_size += key->strings[i].size;
    *reason = CTR_LAYOUT_PAST_LIMIT;
    return category.size <= CTR_MAX_NAME + 1 && title.size <= CTR_MAX_NAME + 1 &&
           help.size <= CTR_MAX_HELP + 1;
}

bool ctr_key_has_name(const struct ctr_key *key, const struct ctr_layout_record *record)
{
    return !strcmp(key->name, record->text);
}

bool ctr_key_has_name_and_labels(const struct ctr_key *key, const struct ctr_layout_record *record)
{
    const char *text = record->text;

    if (record->label_count != key->label_count)
        return false;
    for (unsigned i = 0; i < count_identity(key); i++) {
        if (strcmp(key->strings[i].text, text) != 0)
            return false;
        text += key->strings[i].size;
    }
    return true;
}

void ctr_key_write(const struct ctr_key *key, char *text)
{
    for (unsigned i = 0; i < count_identity(key) + DESCRIPTIONS; i++)
        text = mempcpy(text, key->strings[i].text, key->strings[i].size);
}

/* Returns the string at *text, and moves past it. */
static const char *next_string(const char **text)
{
    const char *string = *text;

    *text += strlen(string) + 1;
    return string;
}

void ctr_record_unpack(const struct ctr_layout_record *record, struct ctr_definition *definition,
                       const char *labels[2 * CTR_MAX_LABELS + 1])
{
    const char *text = record->text;
    unsigned count = 2 * record->label_count;

    next_string(&text); /* the name, which the category and the title give */
    for (unsigned i = 0; i < count; i++)
        labels[i] = next_string(&text);
    labels[count] = NULL;
    definition->category = next_string(&text);
    definition->title = next_string(&text);
    definition->help = next_string(&text);
    definition->kind = record->kind;
}

/* Two strings that are read as one. */
struct title_cursor {
    const char *next, *then;
};

/* The next byte that tells titles apart, or 0 at the end. */
static char next_in_title(struct title_cursor *cursor)
{
    for (;;) {
        char byte = *cursor->next++;

        if (!byte && cursor->then)
            *cursor = (struct title_cursor){cursor->then, NULL};
        else if (byte >= 'A' && byte <= 'Z')
            return byte | 0x20;
        else if (!byte || !strchr(" \t\r\n_-.", byte))
            return byte;
    }
}

bool ctr_key_has_title(const struct ctr_key *key, const struct ctr_layout_record *record)
{
    const struct ctr_key_string *ours = key->strings + count_identity(key);
    const char *text = record->text;

    for (unsigned i = 0; i < 1 + 2U * record->label_count; i++)
        next_string(&text);

    const char *category = next_string(&text);
    struct title_cursor a = {ours[0].text, ours[1].text}, b = {category, text};

    if (!strcmp(a.next, b.next) && !strcmp(a.then, b.then))
        return true;
    for (;;) {
        char byte = next_in_title(&a);

        if (byte != next_in_title(&b))
            return false;
        if (!byte)
            return true;
    }
}

bool ctr_key_from_record(struct ctr_key *key, const struct ctr_layout_record *record)
{
    const char *labels[2 * CTR_MAX_LABELS + 1];
    struct ctr_definition definition;
    enum ctr_layout_reason ignored;

    ctr_record_unpack(record, &definition, labels);
    return ctr_key_make(key, &definition, labels, &ignored);
}

const char *const *ctr_find_label(const char *const *labels, const char *key)
{
    while (labels[2] && strcmp(labels[0], key) != 0)
        labels += 2;
    return labels;
}
