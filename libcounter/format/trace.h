/*
 * The ring in which an arena's writers record spans and marks for ctr-trace.
 *
 *   header ──trace_ring──▶ ring ──chunks[]──▶ slots
 *
 * Writers record while the wall clock is short of header.trace_until by at most twice
 * CTR_TRACE_LEASE. The first to find otherwise sets it to 0, so recording outlives its tracer only
 * briefly. They leave out spans shorter than header.trace_longer_than.
 *
 * A writer takes positions by adding to head, and overwrites whatever is there: it never waits.
 * Each slot is sealed for its position, so a reader knows one that is unfinished, torn or stale.
 */
#ifndef CTR_FORMAT_TRACE_H
#define CTR_FORMAT_TRACE_H

#include "format/layout.h"

#include <stdbool.h>
#include <string.h>

#define CTR_TRACE_LEASE INT64_C(2000000000)

/* Holds trace_longer_than, in decimal, for an arena that is to record from its start. */
#define CTR_TRACE_VARIABLE "CTR_TRACE"

#define CTR_TRACE_CHUNKS 256
#define CTR_TRACE_CHUNK_SLOTS 2048
#define CTR_TRACE_SLOTS ((uint64_t)CTR_TRACE_CHUNKS * CTR_TRACE_CHUNK_SLOTS)
#define CTR_TRACE_TEXT 36
#define CTR_TRACE_PREEMPTED 1U

/* Aligned to CTR_LAYOUT_LINE, as is each chunk. */
struct ctr_trace_ring {
    uint64_t head;       /* positions taken */
    uint64_t text_slots; /* those of them that went to marks' text */
    uint64_t reserved[14];
    uint32_t chunks[CTR_TRACE_CHUNKS]; /* links, each 0 until a writer needs it */
};

struct ctr_trace_event {
    int64_t time;     /* of a span's end, or a mark, in nanoseconds since the epoch */
    int64_t start;    /* a span's, in nanoseconds on its process's own clock; a mark's is 0 */
    int64_t duration; /* a span's; for a mark, the length of the text in the slots that follow */
    uint32_t record;  /* link to a span's timer, plus CTR_TRACE_PREEMPTED; a mark's is 0 */
    int32_t pid;
    int32_t tid;
    uint32_t seal;
};

union ctr_trace_slot {
    struct ctr_trace_event event;
    char text[CTR_TRACE_TEXT]; /* all but the seal */
};

_Static_assert(sizeof(union ctr_trace_slot) == 40, "frozen");
_Static_assert(offsetof(struct ctr_trace_event, seal) == CTR_TRACE_TEXT, "frozen");
_Static_assert(offsetof(struct ctr_trace_ring, chunks) == CTR_LAYOUT_LINE, "frozen");

#define CTR_TRACE_CHUNK_SIZE (CTR_TRACE_CHUNK_SLOTS * sizeof(union ctr_trace_slot))

static inline size_t ctr_trace_chunk_of(uint64_t position)
{
    return position / CTR_TRACE_CHUNK_SLOTS % CTR_TRACE_CHUNKS;
}

static inline size_t ctr_trace_text_slots(size_t length)
{
    return (length + CTR_TRACE_TEXT - 1) / CTR_TRACE_TEXT;
}

/*
 * An event's seal. Text has the complement. It starts from position + 1, and for each word adds
 * that and multiplies; here multiplied out, so that no product has to wait for another.
 */
static inline uint32_t ctr_trace_seal(const union ctr_trace_slot *slot, uint64_t position)
{
    uint32_t words[CTR_TRACE_TEXT / sizeof(uint32_t)];
    uint64_t hash = 0, factor = 1;

    memcpy(words, slot->text, sizeof words);
#pragma GCC unroll 9
    for (size_t left = sizeof words / sizeof *words; left > 0; left--) {
        factor *= 0x9e3779b97f4a7c15;
        hash += words[left - 1] * factor;
    }
    return (uint32_t)((hash + (position + 1) * factor) >> 32);
}

#endif
