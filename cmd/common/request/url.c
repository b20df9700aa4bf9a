/* Writes and reads the parameters of countd's routes. */
#include "common/request/url.h"

#include "common/base/values.h"
#include "common/request/options.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Stands for the machine's own zone, where the asker has no TZ. */
#define SYSTEM_ZONE ":"

#define TYPE(name) (1U << REQUEST_##name)
#define ANY_TYPE (~0U)
#define NO_TYPE 0U

static const char *const type_names[] = {"present", "increase", "totals", "history", "marks", NULL};

static int take_type(void *target, const char *value, struct ctr_error *error)
{
    int index = choose_word(value, type_names, error);

    if (index < 0)
        return index;
    *(enum request_type *)target = (enum request_type)index;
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

static int take_narrowed(void *target, const char *value, struct ctr_error *error)
{
    return ctr_filter_narrow(&((struct request *)target)->filter, value, error);
}

static int take_earlier(void *target, const char *value, struct ctr_error *error)
{
    struct request *request = target;
    int64_t distance;
    int result = take_duration(&distance, value, error);

    if (!result)
        APPEND(&request->earlier, distance);
    return result;
}

/* countd may be root, so a zone may not name a file outside the database of zones. */
static int take_zone(void *target, const char *value, struct ctr_error *error)
{
    const char *name = value + strspn(value, ":");

    if (*name == '/' || strstr(name, ".."))
        return ctr_fail(error, EINVAL, "TZ must be a zone's name, such as Europe/Paris");
    return take_string(target, value, error);
}

void url_enter_zone(const char *zone)
{
    if (!strcmp(zone, SYSTEM_ZONE))
        unsetenv("TZ");
    else
        setenv("TZ", zone, 1);
    tzset();
}

static const char *own_zone(void)
{
    const char *zone = getenv("TZ");

    if (!zone || !strcmp(zone + strspn(zone, ":"), "/etc/localtime"))
        return SYSTEM_ZONE;
    const char *in_database = strstr(zone, "/zoneinfo/");

    return in_database ? in_database + strlen("/zoneinfo/") : zone;
}

/* Gets a parameter, and the types of request whose documented routes have it. True ends the walk.
 */
typedef bool parameter_visitor(void *context, const struct command_option *parameter,
                               unsigned types);

static bool visit_parameters(struct request *request, parameter_visitor *visit, void *context)
{
    struct period *period = &request->period;
    /* clang-format off */
    const struct { unsigned types; const struct command_option *options; } groups[] = {
        {ANY_TYPE, (const struct command_option[]){
            SERIES_OPTIONS(request),
            KIND_OPTION(request),
            {.name = "select", .take = take_selector, request},
            {.name = "arena", .take = take_strings, &request->arenas},
            {.name = "processes", .take = take_flag, &request->processes},
            {0}}},
        {TYPE(PRESENT) | TYPE(INCREASE), (const struct command_option[]){
            {.name = "slowest", .take = take_flag, &request->filter.slowest},
            {0}}},
        {TYPE(INCREASE) | TYPE(HISTORY), (const struct command_option[]){
            SPAN_OPTIONS(request),
            {0}}},
        {TYPE(INCREASE), (const struct command_option[]){
            {.name = "sum", .take = take_flag, &request->by_program},
            {0}}},
        {TYPE(TOTALS), (const struct command_option[]){
            AT_OPTION(request),
            {.name = "ago", .take = take_duration_or_zero, &period->ago},
            {0}}},
        {TYPE(HISTORY), (const struct command_option[]){
            STEP_OPTION(request),
            {.name = "compact", .take = take_flag, &request->compact},
            {0}}},
        {NO_TYPE, (const struct command_option[]){
            {.name = "type", .take = take_type, &request->type},
            {.name = "need", .take = take_needed, request},
            {.name = "narrow", .take = take_narrowed, request},
            {.name = "rates", .take = take_flag, &request->rates},
            {.name = "ends", .take = take_flag, &request->ends},
            {.name = "present", .take = take_flag, &request->with_present},
            {.name = "marks", .take = take_flag, &request->marks},
            {.name = "trends", .take = take_flag, &request->trends},
            {.name = "unseen", .take = take_flag, &request->only_unseen},
            {.name = "verdict", .take = take_flag, &request->for_verdict},
            {.name = "overflows", .take = take_flag, &request->filter.overflows},
            {.name = "store", .take = take_flag, &request->as_store},
            {.name = "alike", .take = take_flag, &request->merges_alike},
            {.name = "key", .take = take_strings, &request->telling_keys},
            {.name = "earlier", .take = take_earlier, request},
            {.name = "lead", .take = take_duration, &period->lead},
            {.name = "steps", .take = take_count, &period->steps},
            {.name = "round", .take = take_flag, &period->round_steps},
            {.name = "before", .take = take_count, &period->before.steps},
            {.name = "before_step", .take = take_duration, &period->before.step},
            {.name = "doubling", .take = take_count, &period->before.doubling},
            {.name = "zone", .take = take_zone, &request->zone},
            {0}}},
    };
    /* clang-format on */

    for (size_t i = 0; i < LENGTH(groups); i++)
        for (const struct command_option *each = groups[i].options; each->name; each++)
            if (visit(context, each, groups[i].types))
                return true;
    return false;
}

static void add_pair(struct text *url, const char *key, const char *value)
{
    text_printf(url, "%c%s=", strchr(url->data, '?') ? '&' : '?', key);
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++) {
        if ((*byte >= 'a' && *byte <= 'z') || strchr("0123456789._*", *byte))
            text_add_char(url, (char)*byte);
        else
            text_printf(url, "%%%02X", *byte);
    }
}

static void add_words(struct text *url, const char *key, const struct ctr_words *words)
{
    each_item(word, *words)
        add_pair(url, key, word);
}

static void add_selectors(struct text *url, const char *key, const struct ctr_selectors *selectors)
{
    each_pointer(selector, *selectors)
        add_pair(url, key, selector->text);
}

static void add_number(struct text *url, const char *key, int64_t number, const char *unit)
{
    if (!number)
        return;
    add_pair(url, key, "");
    text_printf(url, "%" PRId64 "%s", number, unit);
}

/* False if the parameter is no part of the filter. */
static bool add_part_of_filter(struct text *url, const struct command_option *parameter,
                               const struct ctr_filter *filter)
{
    if (parameter->take == take_selector) {
        add_selectors(url, parameter->name, &filter->selectors);
    } else if (parameter->take == take_needed) {
        add_selectors(url, parameter->name, &filter->needed);
    } else if (parameter->take == take_narrowed) {
        add_selectors(url, parameter->name, &filter->narrowed);
    } else if (parameter->take == take_exclude) {
        add_selectors(url, parameter->name, &filter->excluded);
    } else if (parameter->take == take_program) {
        add_words(url, parameter->name, &filter->programs);
    } else if (parameter->take == take_label) {
        add_words(url, parameter->name, &filter->labels);
    } else if (parameter->take == take_kinds) {
        for (enum ctr_kind kind = CTR_KIND_COUNTER; kind <= CTR_KIND_TIMER; kind++)
            if (filter->kinds & 1U << kind)
                add_pair(url, parameter->name, ctr_kind_name(kind));
    } else {
        return false;
    }
    return true;
}

struct url_draft {
    struct text *url;
    const struct request *request;
};

/* A parameter's taker tells what kind of thing its target is. One that is not set is left out. */
static bool add_parameter(void *context, const struct command_option *parameter, unsigned types)
{
    const struct url_draft *draft = context;
    struct text *url = draft->url;
    const char *key = parameter->name;
    const void *target = parameter->target;
    option_taker *take = parameter->take;

    if (add_part_of_filter(url, parameter, &draft->request->filter))
        return false;
    if (take == take_flag) {
        if (*(const bool *)target)
            add_pair(url, key, "true");
    } else if (take == take_string || take == take_zone) {
        if (*(const char *const *)target)
            add_pair(url, key, *(const char *const *)target);
    } else if (take == take_strings) {
        add_words(url, key, target);
    } else if (take == take_count) {
        add_number(url, key, *(const int64_t *)target, "");
    } else if (take == take_duration || take == take_duration_or_zero) {
        add_number(url, key, *(const int64_t *)target, "ns");
    } else if (take == take_earlier) {
        each_item(distance, draft->request->earlier)
            add_number(url, key, distance, "ns");
    } else {
        assert(take == take_type);
        add_pair(url, key, type_names[*(const enum request_type *)target]);
    }
    return false;
}

/* Gives a time that has been resolved as text again. The caller frees it. NULL for none. */
static char *spell_time(int64_t time, const char *typed)
{
    if (typed)
        return format_text("%s", typed);
    if (!time)
        return NULL;
    return format_text("@%" PRId64 ".%09" PRId64, time / SECOND, time % SECOND);
}

void url_add_request(struct text *url, const char *route, const struct request *request)
{
    const struct period *period = &request->period;
    char *since = spell_time(period->since, period->typed.since);
    char *until = spell_time(period->until, period->typed.until);
    char *at = spell_time(period->at, period->typed.at);
    struct request sent = *request;

    sent.period.typed = (struct typed_times){since, until, at};
    if (period_needs_zone(period))
        sent.zone = own_zone();
    text_add(url, route);
    visit_parameters(&sent, add_parameter, &(struct url_draft){url, &sent});
    free(since);
    free(until);
    free(at);
}

struct parameter_search {
    const char *key;
    unsigned type; /* its bit, or NO_TYPE if any parameter will do */
    struct command_option found;
};

static bool find_parameter(void *context, const struct command_option *parameter, unsigned types)
{
    struct parameter_search *search = context;

    search->found = *parameter;
    return (types & search->type) == search->type && !strcmp(parameter->name, search->key);
}

int url_refuse_parameter(const char *key, struct ctr_error *error)
{
    return ctr_fail(error, EINVAL, "%.100s: not a parameter of this route; see countd-http(7)",
                    key);
}

int url_take_parameter(struct request *request, bool from_command, const char *key,
                       const char *value, struct ctr_error *error)
{
    struct parameter_search search = {key, from_command ? NO_TYPE : 1U << request->type};
    struct ctr_error cause;

    if (!visit_parameters(request, find_parameter, &search))
        return url_refuse_parameter(key, error);
    option_taker *take = search.found.take == take_flag ? take_boolean : search.found.take;

    if (take(search.found.target, request_keep_text(request, value), &cause))
        return ctr_fail(error, EINVAL, "%s=%.100s: %s", key, value, cause.text);
    return 0;
}
