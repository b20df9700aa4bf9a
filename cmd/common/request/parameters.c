/* Writes and reads the parameters of countd's routes. */
#include "common/request/parameters.h"

#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/values.h"
#include "common/request/takers.h"

#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>

#define TYPE(name) (1U << REQUEST_##name)
#define ANY_TYPE (~0U)
#define SPANS (TYPE(INCREASE) | TYPE(HISTORY))
#define MEMBER(name) offsetof(struct request, name)

/* Adds a member of a request to a target as key=value, any number of times. */
typedef void parameter_writer(struct text *target, const char *key, const void *member);

struct parameter {
    const char *key;
    unsigned types; /* a bit for each type of request that has it */
    size_t member;
    parameter_writer *write;
    option_taker *take;
    bool takes_request; /* take gets the whole request, and not the member */
};

static void add_pair(struct text *target, const char *key, const char *value)
{
    text_printf(target, "%c%s=", strchr(target->data, '?') ? '&' : '?', key);
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        if ((*byte >= 'a' && *byte <= 'z') || strchr("0123456789._*", *byte))
            text_add_char(target, (char)*byte);
        else
            text_printf(target, "%%%02X", *byte);
    }
}

static void write_words(struct text *target, const char *key, const void *words)
{
    each_item(word, *(const struct ctr_words *)words)
        add_pair(target, key, word);
}

static void write_selectors(struct text *target, const char *key, const void *selectors)
{
    each_pointer(selector, *(const struct ctr_selectors *)selectors)
        add_pair(target, key, selector->text);
}

static void write_flag(struct text *target, const char *key, const void *flag)
{
    if (*(const bool *)flag)
        add_pair(target, key, "true");
}

static void write_duration(struct text *target, const char *key, const void *duration)
{
    if (!*(const int64_t *)duration)
        return;
    add_pair(target, key, "");
    text_printf(target, "%" PRId64 "ns", *(const int64_t *)duration);
}

static void write_time(struct text *target, const char *key, const void *member)
{
    int64_t time = *(const int64_t *)member;

    if (!time)
        return;
    add_pair(target, key, "@");
    text_printf(target, "%" PRId64 ".%09" PRId64, time / SECOND, time % SECOND);
}

static void write_kinds(struct text *target, const char *key, const void *kinds)
{
    for (enum ctr_kind kind = CTR_KIND_COUNTER; kind <= CTR_KIND_TIMER; kind++)
        if (*(const unsigned *)kinds & 1U << kind)
            add_pair(target, key, ctr_kind_name(kind));
}

static int take_since(void *target, const char *value, struct ctr_error *error)
{
    struct request *request = target;

    request->times.since = request_keep_text(request, value);
    return 0;
}

static int take_until(void *target, const char *value, struct ctr_error *error)
{
    struct request *request = target;

    request->times.until = request_keep_text(request, value);
    return 0;
}

static int take_at(void *target, const char *value, struct ctr_error *error)
{
    struct request *request = target;

    request->times.at = request_keep_text(request, value);
    return 0;
}

static int take_arena(void *target, const char *value, struct ctr_error *error)
{
    request_add_arena(target, value);
    return 0;
}

static int take_boolean(void *target, const char *value, struct ctr_error *error)
{
    int index = choose_word(value, (const char *const[]){"false", "true", NULL}, error);

    if (index < 0)
        return index;
    *(bool *)target = index == 1;
    return 0;
}

static int take_duration_or_zero(void *target, const char *value, struct ctr_error *error)
{
    return parse_duration(value, target, error);
}

static const struct parameter parameters[] = {
    {"select", ANY_TYPE, MEMBER(filter.selectors), write_selectors, take_selector, true},
    {"select", ANY_TYPE, MEMBER(filter.needed), write_selectors, take_selector, true},
    {"exclude", ANY_TYPE, MEMBER(filter.excluded), write_selectors, take_exclude, true},
    {"program", ANY_TYPE, MEMBER(filter.programs), write_words, take_program, true},
    {"label", ANY_TYPE, MEMBER(filter.labels), write_words, take_label, true},
    {"arena", ANY_TYPE, MEMBER(arenas), write_words, take_arena, true},
    {"all", ANY_TYPE, MEMBER(all), write_flag, take_boolean},
    {"foreign", ANY_TYPE, MEMBER(foreign), write_flag, take_boolean},
    {"kind", ANY_TYPE, MEMBER(filter.kinds), write_kinds, take_kinds, true},
    {"processes", ANY_TYPE, MEMBER(processes), write_flag, take_boolean},
    {"slowest", TYPE(PRESENT) | TYPE(INCREASE), MEMBER(filter.slowest), write_flag, take_boolean},
    {"window", SPANS, MEMBER(period.window), write_duration, take_duration},
    {"since", SPANS, MEMBER(period.since), write_time, take_since, true},
    {"until", SPANS, MEMBER(period.until), write_time, take_until, true},
    {"at", TYPE(TOTALS), MEMBER(period.at), write_time, take_at, true},
    {"ago", TYPE(TOTALS), MEMBER(period.ago), write_duration, take_duration_or_zero},
    {"step", TYPE(HISTORY), MEMBER(period.step), write_duration, take_duration},
    {"sum", TYPE(INCREASE), MEMBER(by_program), write_flag, take_boolean},
    {"compact", TYPE(HISTORY), MEMBER(compact), write_flag, take_boolean},
};

static bool applies(const struct parameter *parameter, const struct request *request)
{
    return parameter->types & 1U << request->type;
}

const char *request_route(enum request_type type)
{
    static const char *const routes[] = {
        [REQUEST_PRESENT] = "/v1/snapshot", [REQUEST_INCREASE] = "/v1/increase",
        [REQUEST_TOTALS] = "/v1/totals",    [REQUEST_HISTORY] = "/v1/history",
        [REQUEST_MARKS] = "/v1/marks",
    };

    return routes[type];
}

void request_add_target(struct text *target, const struct request *request)
{
    text_add(target, request_route(request->type));
    for (const struct parameter *each = parameters; each < parameters + LENGTH(parameters); each++)
        if (applies(each, request))
            each->write(target, each->key, (const char *)request + each->member);
}

int request_take_parameter(struct request *request, const char *key, const char *value,
                           struct ctr_error *error)
{
    for (const struct parameter *each = parameters; each < parameters + LENGTH(parameters);
         each++) {
        void *target = each->takes_request ? (char *)request : (char *)request + each->member;
        struct ctr_error cause;

        if (!applies(each, request) || strcmp(each->key, key) != 0)
            continue;
        if (each->take(target, value, &cause))
            return ctr_fail(error, EINVAL, "%s=%.100s: %s", key, value, cause.text);
        return 0;
    }
    return ctr_fail(error, ENOKEY, "%.100s: not a parameter of this route; see countd-http(7)",
                    key);
}
