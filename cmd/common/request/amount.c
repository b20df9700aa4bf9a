/* Parses an amount and its unit. */
#include "common/request/amount.h"

#include "common/base/list.h"
#include "common/base/values.h"

#include <errno.h>
#include <string.h>

#define DIGITS "0123456789"
#define SPACES " \t"

static const struct amount_suffix {
    const char *text;
    enum amount_unit unit;
    int64_t scale;
} suffixes[] = {
    {"", AMOUNT_PLAIN, 1},         {"%", AMOUNT_PERCENT, 1},      {"KiB", AMOUNT_SIZE, 1 << 10},
    {"MiB", AMOUNT_SIZE, 1 << 20}, {"GiB", AMOUNT_SIZE, 1 << 30},
};

/* The text starts with digits, or a point and digits, or both. */
static int read_decimal(const char *text, int64_t scale, struct amount *amount,
                        struct ctr_error *error)
{
    int64_t billionths = 0;

    for (; *text && strchr(DIGITS, *text); text++)
        if (__builtin_mul_overflow(amount->whole, 10, &amount->whole) ||
            __builtin_add_overflow(amount->whole, *text - '0', &amount->whole))
            return ctr_fail(error, ERANGE, "the number is too large");
    if (*text == '.')
        text++;
    for (int64_t unit = CTR_BILLION / 10; *text && strchr(DIGITS, *text); text++) {
        billionths += unit * (*text - '0');
        unit /= 10;
    }
    billionths *= scale;
    amount->billionths = (int32_t)(billionths % CTR_BILLION);
    if (__builtin_mul_overflow(amount->whole, scale, &amount->whole) ||
        __builtin_add_overflow(amount->whole, billionths / CTR_BILLION, &amount->whole))
        return ctr_fail(error, ERANGE, "the number is too large");
    return 0;
}

int parse_amount(const char *text, struct amount *amount, struct ctr_error *error)
{
    *amount = (struct amount){0};
    if (*text == '+' || *text == '-') {
        amount->sign = *text == '+' ? 1 : -1;
        text += 1 + strspn(text + 1, SPACES);
    }
    const char *unit = text + strspn(text, DIGITS);
    int64_t duration;

    if (*unit == '.')
        unit += 1 + strspn(unit + 1, DIGITS);
    if ((size_t)(unit - text) <= strspn(text, "."))
        return ctr_fail(error, EINVAL, "expected a number, such as 100, 0.5, 5%%, 2ms or 64MiB");
    if (*unit == ',')
        return ctr_fail(error, EINVAL, "write a number with no separators, as in 1000 or 2.5");
    unit += strspn(unit, SPACES);
    for (const struct amount_suffix *each = suffixes; each < suffixes + LENGTH(suffixes); each++) {
        if (!strcasecmp(unit, each->text)) {
            amount->unit = each->unit;
            return read_decimal(text, each->scale, amount, error);
        }
    }
    /* parse_duration() would take 5M for minutes, where it may well mean millions. */
    if (*unit == 'M' || parse_duration(text, &duration, error))
        return ctr_fail(error, EINVAL, "a number must be like 100, 0.5, 5%%, 2ms or 64MiB");
    amount->unit = AMOUNT_TIME;
    amount->whole = duration;
    return 0;
}
