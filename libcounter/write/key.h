/* A definition, checked and put in the form in which it is stored and looked up. */
#ifndef CTR_WRITE_KEY_H
#define CTR_WRITE_KEY_H

#include <libcounter.h>

#include "format/layout.h"
#include "write/hash.h"

struct ctr_key_string {
    const char *text;
    size_t size; /* with the NUL */
};

struct ctr_key {
    uint64_t name_hash;
    uint64_t hash; /* of the name and the labels */
    uint8_t kind;
    uint8_t label_count;
    size_t text_size;
    /* In the order of a record's text. */
    struct ctr_key_string strings[1 + 2 * CTR_MAX_LABELS + 3];
    char name[CTR_MAX_NAME + 1];
};

/* On failure it sets reason, and only name, kind and hash are of use. */
bool ctr_key_make(struct ctr_key *key, const struct ctr_definition *definition,
                  const char *const *labels, enum ctr_layout_reason *reason);

bool ctr_key_has_name(const struct ctr_key *key, const struct ctr_layout_record *record);
bool ctr_key_has_name_and_labels(const struct ctr_key *key, const struct ctr_layout_record *record);

/*
 * Whether a record of the same name has the same category and title, but for case, spaces, _, - and
 * dots. If not, folding has made one name of two, such as "<1s" and ">1s".
 */
bool ctr_key_has_title(const struct ctr_key *key, const struct ctr_layout_record *record);

/* Writes a record's text. */
void ctr_key_write(const struct ctr_key *key, char *text);

/* The reverse: what a record was made from. The strings are the record's own. */
void ctr_record_unpack(const struct ctr_layout_record *record, struct ctr_definition *definition,
                       const char *labels[2 * CTR_MAX_LABELS + 1]);

/* The key of the same series, for another arena. */
bool ctr_key_from_record(struct ctr_key *key, const struct ctr_layout_record *record);

/* The key and value of a label, which must be among the labels. */
const char *const *ctr_find_label(const char *const *labels, const char *key);

#endif
