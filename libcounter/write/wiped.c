/* Hands out words from pages that the kernel zeroes in a child. */
#include "write/wiped.h"

#include <sys/mman.h>

#include "format/name.h"
#include "write/atomic.h"
#include "write/system.h"

#define CHUNK_WORDS 8192
#define CHUNK_SIZE (CHUNK_WORDS * sizeof(void *))
#define MAX_CHUNKS (CTR_MAX_SERIES / CHUNK_WORDS + 1)

static void **chunks[MAX_CHUNKS];
static uint64_t words_taken;

static void **ensure_chunk(size_t number)
{
    void **chunk = follow(&chunks[number]);

    if (chunk)
        return chunk;
    chunk = ctr_system_map_private(CHUNK_SIZE);
    if (!chunk)
        return NULL;
    /* Where this has no effect, as under QEMU, the fork handler in holder.c wipes the words. */
    madvise(chunk, CHUNK_SIZE, MADV_WIPEONFORK);

    void **winner = publish_once(&chunks[number], chunk);

    if (winner != chunk)
        munmap(chunk, CHUNK_SIZE);
    return winner;
}

void **ctr_wiped_word_new(void)
{
    uint64_t index = add_relaxed(&words_taken, 1);

    if (index / CHUNK_WORDS >= MAX_CHUNKS)
        return NULL;

    void **chunk = ensure_chunk(index / CHUNK_WORDS);

    return chunk ? &chunk[index % CHUNK_WORDS] : NULL;
}

void ctr_wipe_words(void)
{
    uint64_t taken = load_relaxed(&words_taken);

    for (uint64_t index = 0; index < taken && index / CHUNK_WORDS < MAX_CHUNKS; index++) {
        void **chunk = follow(&chunks[index / CHUNK_WORDS]);

        if (chunk)
            store_relaxed(&chunk[index % CHUNK_WORDS], NULL);
    }
}
