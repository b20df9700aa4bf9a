/* Parses dates, times of day, zones and relative times, and resolves local times. */
#include "common/base/times.h"

#include "common/base/clock.h"
#include "common/base/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define DAY_SECONDS 86400
#define LONGEST_TIME 100
#define ANY_FORM "a time such as 03:10, '2026-12-25 03:10', yesterday, -2h or 'mark:deploy*'"

struct time_parser {
    const char *text, *next;
    struct ctr_error *error;
};

/* What a clock on the wall shows. */
struct wall_time {
    int64_t day;    /* its midnight, in seconds since the epoch as if the zone were UTC */
    int64_t second; /* of that day */
    int64_t nanosecond;
    bool has_time; /* or else it is only a date, which means that day's start */
    bool has_zone;
    int64_t zone; /* seconds east of UTC */
};

static int expected(const struct time_parser *parser, const char *what)
{
    if (parser->next == parser->text)
        return ctr_fail(parser->error, EINVAL, "expected %s", what);
    if (!*parser->next)
        return ctr_fail(parser->error, EINVAL, "at the end: expected %s", what);
    return ctr_fail(parser->error, EINVAL, "at '%.20s': expected %s", parser->next, what);
}

static void skip_spaces(struct time_parser *parser)
{
    parser->next += strspn(parser->next, " \t");
}

/* Passes over some text, in any case, if it comes next. */
static bool take(struct time_parser *parser, const char *word)
{
    if (strncasecmp(parser->next, word, strlen(word)) != 0)
        return false;
    parser->next += strlen(word);
    return true;
}

/* Passes over a number of up to so many digits, if one in the range comes next. */
static bool take_field(struct time_parser *parser, int digits, int min, int max, int *field)
{
    int length = 0;

    for (*field = 0; length < digits && isdigit((unsigned char)parser->next[length]); length++)
        *field = *field * 10 + (parser->next[length] - '0');
    if (!length || *field < min || *field > max)
        return false;
    parser->next += length;
    return true;
}

/* The nanoseconds of a decimal point and its digits, if they come next. */
static int64_t take_fraction(struct time_parser *parser)
{
    int64_t fraction = 0;

    if (parser->next[0] != '.' || !isdigit((unsigned char)parser->next[1]))
        return 0;
    parser->next++;
    for (int64_t unit = SECOND / 10; isdigit((unsigned char)*parser->next); unit /= 10) {
        fraction += unit * (*parser->next - '0');
        parser->next++;
    }
    return fraction;
}

static int take_date(struct time_parser *parser, struct wall_time *wall)
{
    int year, month, day;

    if (!take_field(parser, 4, 1000, 9999, &year) || !take(parser, "-") ||
        !take_field(parser, 2, 1, 12, &month) || !take(parser, "-") ||
        !take_field(parser, 2, 1, 31, &day))
        return expected(parser, "a date such as 2026-12-25");
    struct tm parts = {.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day};

    wall->day = timegm(&parts);
    if (parts.tm_mday != day)
        return ctr_fail(parser->error, EINVAL, "%04d-%02d has no day %d", year, month, day);
    return 0;
}

static int take_zone(struct time_parser *parser, struct wall_time *wall)
{
    int hours, minutes = 0, sign;

    skip_spaces(parser);
    wall->has_zone = *parser->next != '\0';
    if (!wall->has_zone || take(parser, "Z") || take(parser, "UTC") || take(parser, "GMT"))
        return 0;
    sign = *parser->next == '-' ? -1 : 1;
    if (!(take(parser, "+") || take(parser, "-")) || !take_field(parser, 2, 0, 23, &hours))
        return expected(parser, "a zone such as Z or +01:00, or nothing more");
    take(parser, ":");
    take_field(parser, 2, 0, 59, &minutes);
    wall->zone = sign * (hours * 3600 + minutes * 60);
    return 0;
}

/* Takes HH:MM, any seconds and any zone, which must end the text. */
static int take_time_of_day(struct time_parser *parser, struct wall_time *wall)
{
    int hour, minute, second = 0;

    if (!take_field(parser, 2, 0, 23, &hour) || !take(parser, ":") ||
        !take_field(parser, 2, 0, 59, &minute) ||
        (take(parser, ":") && !take_field(parser, 2, 0, 60, &second)))
        return expected(parser, "a time of day such as 03:10 or 23:59:59");
    wall->second = hour * 3600 + minute * 60 + second;
    wall->nanosecond = take_fraction(parser);
    wall->has_time = true;
    int result = take_zone(parser, wall);

    if (!result && *parser->next)
        return expected(parser, "nothing after the zone");
    return result;
}

/* What follows a day: a time of day, or nothing. */
static int take_rest_of_day(struct time_parser *parser, struct wall_time *wall)
{
    if (!*parser->next)
        return 0;
    take(parser, "T");
    skip_spaces(parser);
    return take_time_of_day(parser, wall);
}

static int to_nanoseconds(int64_t seconds, int64_t fraction, int64_t *time, struct ctr_error *error)
{
    if (__builtin_mul_overflow(seconds, SECOND, time) ||
        __builtin_add_overflow(*time, fraction, time))
        return ctr_fail(error, ERANGE, "too far from the present");
    return 0;
}

/* The local zone's seconds east of UTC, at a time. */
static int64_t local_zone(int64_t seconds)
{
    time_t time = seconds;
    struct tm parts;

    return localtime_r(&time, &parts) ? parts.tm_gmtoff : 0;
}

int64_t next_local_multiple(int64_t time, int64_t step)
{
    int64_t zone = local_zone(time / SECOND) * SECOND;
    int64_t shown = ((time + zone) / step + 1) * step;
    int64_t new_zone = local_zone((shown - zone) / SECOND) * SECOND;

    if (shown - new_zone > time && local_zone((shown - new_zone) / SECOND) * SECOND == new_zone)
        return shown - new_zone;
    return shown - zone;
}

static const char *format_zone(char text[16], int64_t zone)
{
    int minutes = abs((int)zone / 60);

    snprintf(text, 16, "%c%02d:%02d", zone < 0 ? '-' : '+', minutes / 60 % 100, minutes % 60);
    return text;
}

/*
 * A local time can only be in the zone that held a day before it, or in the one a day after. Each
 * is right if the time that it gives is itself in that zone.
 */
static int resolve(const struct wall_time *wall, int64_t *time, struct ctr_error *error)
{
    int64_t shown = wall->day + wall->second;

    if (wall->has_zone)
        return to_nanoseconds(shown - wall->zone, wall->nanosecond, time, error);
    int64_t earlier = local_zone(shown - DAY_SECONDS), later = local_zone(shown + DAY_SECONDS);
    bool earlier_fits = local_zone(shown - earlier) == earlier;
    bool later_fits = later != earlier && local_zone(shown - later) == later;
    char first[16], second[16];

    if (wall->has_time && earlier_fits && later_fits)
        return ctr_fail(error, EINVAL,
                        "ambiguous, since the clocks went back and it came twice: add %s for the "
                        "first, or %s for the second",
                        format_zone(first, earlier), format_zone(second, later));
    if (wall->has_time && !earlier_fits && !later_fits)
        return ctr_fail(error, EINVAL, "impossible, since the clocks went forward past it");
    int64_t zone = later_fits && !earlier_fits ? later : earlier;

    return to_nanoseconds(shown - zone, wall->nanosecond, time, error);
}

/* What a clock shows at a time, in the zone of another wall time or else in the local one. */
static struct wall_time wall_time_at(int64_t time, const struct wall_time *like)
{
    int64_t shown = time / SECOND + (like->has_zone ? like->zone : local_zone(time / SECOND));
    int64_t second = (shown % DAY_SECONDS + DAY_SECONDS) % DAY_SECONDS;

    return (struct wall_time){shown - second, second, time % SECOND};
}

static bool is_later_in_day(const struct wall_time *a, const struct wall_time *b)
{
    return a->second * SECOND + a->nanosecond > b->second * SECOND + b->nanosecond;
}

/* Gives a bare time of day its day. */
static void choose_day(struct wall_time *wall, int64_t now, int64_t after)
{
    struct wall_time anchor = wall_time_at(after ? after : now, wall);

    wall->day = anchor.day;
    if (after && !is_later_in_day(wall, &anchor))
        wall->day += DAY_SECONDS;
    if (!after && is_later_in_day(wall, &anchor))
        wall->day -= DAY_SECONDS;
}

int parse_time(const char *text, int64_t *time, struct ctr_error *error)
{
    struct time_parser parser = {text, text, error};
    struct wall_time wall = {0};
    int result = take_date(&parser, &wall);

    if (!result)
        result = take_rest_of_day(&parser, &wall);
    if (!result && !wall.has_zone)
        result = expected(&parser, "a time with its zone, such as 2026-12-25T09:47:40Z");
    return result ? result : resolve(&wall, time, error);
}

static int take_epoch(struct time_parser *parser, int64_t *time)
{
    char *end;

    if (!isdigit((unsigned char)*parser->next))
        return expected(parser, "seconds since 1970, as in @1766632200.5");
    int64_t seconds = strtoll(parser->next, &end, 10);

    parser->next = end;
    int64_t fraction = take_fraction(parser);

    if (*parser->next)
        return expected(parser, "only seconds since 1970, as in @1766632200.5");
    return to_nanoseconds(seconds, fraction, time, parser->error);
}

/* The rest of the text is how long ago. */
static int take_time_ago(struct time_parser *parser, int64_t now, int64_t *time)
{
    int64_t duration;
    int result = parse_duration(parser->next, &duration, parser->error);

    if (result == -EDOM)
        return -EINVAL;
    if (result)
        return expected(parser, "a length of time, as in -2h, -1w or '90 minutes ago'");
    *time = now - duration;
    return 0;
}

static int take_wall_time(struct time_parser *parser, int64_t now, int64_t after, int64_t *time)
{
    size_t digits = strspn(parser->next, "0123456789");
    struct wall_time wall = {0};
    int result = 0;

    if (digits && parser->next[digits] == ':') {
        result = take_time_of_day(parser, &wall);
        choose_day(&wall, now, after);
        return result ? result : resolve(&wall, time, parser->error);
    }
    if (digits && parser->next[digits] == '-')
        result = take_date(parser, &wall);
    else if (take(parser, "today"))
        wall.day = wall_time_at(now, &wall).day;
    else if (take(parser, "yesterday"))
        wall.day = wall_time_at(now, &wall).day - DAY_SECONDS;
    else if (parse_duration(parser->next, &(int64_t){0}, parser->error) == -EDOM)
        return -EINVAL;
    else
        return expected(parser, ANY_FORM);
    if (!result)
        result = take_rest_of_day(parser, &wall);
    return result ? result : resolve(&wall, time, parser->error);
}

/* Takes spaces, and then a word if it is there, off the end of a text. Returns whether it was. */
static bool cut_last_word(char *text, const char *word)
{
    size_t length = strlen(text);

    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    text[length] = '\0';
    if (length <= strlen(word) || strcasecmp(text + length - strlen(word), word) != 0)
        return false;
    text[length - strlen(word)] = '\0';
    return true;
}

int parse_typed_time(const char *text, int64_t now, int64_t after, int64_t *time,
                     struct ctr_error *error)
{
    char trimmed[LONGEST_TIME + 1];
    struct time_parser parser = {trimmed, trimmed, error};

    if (snprintf(trimmed, sizeof(trimmed), "%s", text + strspn(text, " \t")) > LONGEST_TIME)
        return ctr_fail(error, E2BIG, "a time is %d bytes at most", LONGEST_TIME);
    tzset();
    if (cut_last_word(trimmed, " ago") || take(&parser, "-") || take(&parser, "now-"))
        return take_time_ago(&parser, now, time);
    if (take(&parser, "@"))
        return take_epoch(&parser, time);
    if (strcasecmp(trimmed, "now") != 0)
        return take_wall_time(&parser, now, after, time);
    *time = now;
    return 0;
}
