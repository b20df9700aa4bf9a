/* Decodes how cells changed, from the pieces that the ring and the journal both have. */
#include "common/history/ledger/version1/parts.h"

enum { LEVELS = 4 };

/* A token's first byte. Below SHORT_SKIP, it is itself the next cell's change. */
enum { SHORT_SKIP = 128, MEDIUM = 192, LONG_SKIP = 254, MEDIUM_MIN = -4096 };

void v1_start_piece(struct v1_changes *changes, struct cursor *in)
{
    changes->cell = get_number(in, INT32_MAX);
    changes->end = changes->cell + get_number(in, INT32_MAX);
    changes->piece = get_sized(in);
}

bool v1_next_in_piece(struct v1_changes *changes, uint64_t *cell, ctr_value *amount)
{
    struct cursor *in = &changes->piece;

    while (has_more(in) && changes->cell < changes->end) {
        int token = *in->next++;

        if (token >= SHORT_SKIP && token < MEDIUM) {
            changes->cell += token - SHORT_SKIP + 1;
            continue;
        }
        if (token == LONG_SKIP) {
            changes->cell += get_number(in, INT32_MAX);
            continue;
        }
        if (token < SHORT_SKIP)
            *amount = token;
        else if (token < LONG_SKIP && has_more(in))
            *amount = MEDIUM_MIN + (token - MEDIUM) * 256 + *in->next++;
        else
            *amount = get_signed(in);
        *cell = changes->cell++;
        return true;
    }
    return false;
}

/* Pieces at a level above 0 repeat several samples' changes together, and are passed over. */
bool v1_next_change(struct v1_changes *changes, int64_t through, uint64_t *cell, ctr_value *amount)
{
    const struct v1_stream *stream = changes->stream;

    while (changes->sample <= through) {
        if (v1_next_in_piece(changes, cell, amount))
            return true;
        if (has_more(&changes->block)) {
            int64_t position = (int64_t)get_number(&changes->block, LEVELS * MAX_SAMPLE);

            changes->sample = stream->blocks[changes->next_block - 1].before + position / LEVELS;
            v1_start_piece(changes, &changes->block);
            if (position % LEVELS)
                changes->end = 0;
        } else if (changes->next_block < stream->block_count) {
            changes->block = stream->blocks[changes->next_block++].bytes;
        } else {
            break;
        }
    }
    return false;
}
