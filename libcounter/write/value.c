/*
 * Sets and reads values, and follows the program to another lasting arena if it changes its name.
 */
#include "write/value.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "write/allocator.h"
#include "write/handle.h"
#include "write/lasting.h"
#include "write/loss.h"
#include "write/pin.h"
#include "write/private.h"
#include "write/system.h"

/* Below this, a double times a power of ten is within a half of the decimal that it stands for. */
#define MAX_EXACT_DIGITS 0x1p51

/* Where a value is set. A handle's data points to one, which never changes. */
struct value_target {
    uint32_t program; /* it holds while the own arena's header has this link to the name */
    struct ctr_writer *writer;
    struct ctr_series_parts parts; /* part is NULL if the value is refused */
};

/* The lasting arena that was opened last. */
static struct ctr_writer *lasting;

static bool is_lasting_arena_of(struct ctr_writer *candidate, const struct ctr_writer *own,
                                const char *program)
{
    const char *name = candidate ? ctr_program_of(candidate) : NULL;

    return name && !strcmp(name, program) &&
           candidate->settings.directory == own->settings.directory;
}

/* Threads that race here each map the same file, which does no harm. */
static struct ctr_writer *open_lasting(struct ctr_writer *own)
{
    struct ctr_writer *writer = follow(&lasting);
    const char *program = ctr_program_of(own);

    if (!program)
        return NULL;
    if (is_lasting_arena_of(writer, own, program))
        return writer;
    writer = ctr_private_allocate(sizeof *writer);
    if (!writer || ctr_lasting_open(writer, &own->settings, program) < 0)
        return NULL;
    publish(&lasting, writer);
    return writer;
}

/* Moves a target from the own arena to the lasting one, if that can be done. */
static void aim_at_lasting(struct value_target *target)
{
    struct ctr_writer *own = target->writer;
    struct ctr_writer *writer = open_lasting(own);
    struct ctr_series_parts parts;
    enum ctr_layout_reason reason;
    struct ctr_key key;

    if (!writer || !ctr_key_from_record(&key, target->parts.record))
        return;
    if (ctr_trie_define(writer, &key, NULL, &parts, &reason)) {
        target->writer = writer;
        target->parts = parts;
    } else if (reason == CTR_LAYOUT_KIND_CLASH) {
        ctr_note_refusal(own, &key, reason);
        target->parts.part = NULL;
    }
}

void ctr_value_prepare(const struct ctr_series_parts *own)
{
    aim_at_lasting(&(struct value_target){.writer = ctr_own_writer, .parts = *own});
}

__attribute__((cold, noinline)) static struct value_target *new_target(struct ctr_handle *handle)
{
    if (!ctr_handle_is_published(handle))
        return NULL;

    int saved_errno = errno;
    struct value_target *target = ctr_private_allocate(sizeof *target);

    ctr_pin_arena();
    if (target && ctr_trie_parts(ctr_own_writer, load_relaxed(&handle->cell), &target->parts)) {
        target->program = follow(&ctr_own_header()->program);
        target->writer = ctr_own_writer;
        aim_at_lasting(target);
        publish(&handle->data, target);
    } else {
        ctr_note_loss_of(load_relaxed(&handle->cell), CTR_LAYOUT_DROPPED);
        target = NULL;
    }
    ctr_unpin_arena();
    errno = saved_errno;
    return target;
}

/*
 * Returns NULL for a value that is not published. The lasting arena is opened at the first use and
 * not at the definition, because a static definition comes before main() has named the program.
 */
static struct value_target *target_of(struct ctr_value *value)
{
    struct value_target *target = follow(&value->handle.data);

    if (unlikely(!target || target->program != load_relaxed(&ctr_own_header()->program)))
        target = new_target(&value->handle);
    return target && target->parts.part ? target : NULL;
}

void ctr_value_store(struct ctr_writer *writer, const struct ctr_series_parts *parts,
                     int64_t digits, unsigned scale)
{
    struct ctr_layout_value *shared = parts->part;
    uint64_t now = ctr_system_time(CLOCK_REALTIME);

    /* A stamp of 0 means that the value has never been set. */
    if (unlikely(now <= CTR_LAYOUT_SCALE_MASK))
        now = CTR_LAYOUT_SCALE_MASK + 1;
    store_relaxed(&shared->digits[scale], digits);
    publish(&shared->stamp, (now & ~(uint64_t)CTR_LAYOUT_SCALE_MASK) | scale);
    if (unlikely(!load_relaxed(&parts->record->listed))) {
        ctr_pin_arena();
        ctr_trie_list(writer, parts);
        ctr_unpin_arena();
    }
}

static void set(struct ctr_value *value, int64_t digits, unsigned scale)
{
    const struct value_target *target = target_of(value);

    if (likely(target))
        ctr_value_store(target->writer, &target->parts, digits, scale);
}

void ctr_value_set(struct ctr_value *value, int64_t number)
{
    set(value, number, 0);
}

/* Rounds to the nearest, and stops at the ends of the range. */
static int64_t to_integer(double number)
{
    if (number >= 0x1p63)
        return INT64_MAX;
    if (number <= -0x1p63)
        return INT64_MIN;

    int64_t whole = (int64_t)number;
    double fraction = number - (double)whole;

    return whole + (fraction >= 0.5) - (fraction <= -0.5);
}

/* It keeps only the decimals that a double has, so that 1766632200.1 does not end in 099999905. */
void ctr_value_set_real(struct ctr_value *value, double number)
{
    unsigned scale = CTR_LAYOUT_MAX_SCALE;
    int64_t power = ctr_layout_power_of_ten(scale);

    if (isnan(number))
        return;
    while (scale && __builtin_fabs(number) >= MAX_EXACT_DIGITS / (double)power) {
        scale--;
        power /= 10;
    }
    set(value, to_integer(number * (double)power), scale);
}

/* The value is digits / power. Returns false if it has never been set. */
static bool get(struct ctr_value *value, int64_t *digits, int64_t *power)
{
    const struct value_target *target = target_of(value);

    if (!target)
        return false;

    const struct ctr_layout_value *shared = target->parts.part;
    uint64_t stamp = follow(&shared->stamp);
    unsigned scale = stamp & CTR_LAYOUT_SCALE_MASK;

    if (!stamp || scale > CTR_LAYOUT_MAX_SCALE)
        return false;
    *digits = load_relaxed(&shared->digits[scale]);
    *power = ctr_layout_power_of_ten(scale);
    return true;
}

int64_t ctr_value_get(struct ctr_value *value)
{
    int64_t digits, power;

    return get(value, &digits, &power) ? digits / power : 0;
}

double ctr_value_get_real(struct ctr_value *value)
{
    int64_t digits, power;

    return get(value, &digits, &power) ? (double)digits / (double)power : NAN;
}
