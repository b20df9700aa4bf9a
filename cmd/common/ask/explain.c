/* Looks for the series that comes nearest to what was asked for. */
#include "common/ask/explain.h"

#include "common/ask/ask.h"
#include "common/ask/gather.h"
#include "common/base/exit.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/format/names.h"
#include "common/request/health.h"
#include "format/name.h"
#include "read/find.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

/* The edits that turn typed into name. A * in typed stands for any text, at no cost. */
static size_t distance(const char *typed, const char *name)
{
    size_t row[CTR_MAX_NAME + 1], length = strnlen(name, CTR_MAX_NAME);

    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *typed; typed++) {
        size_t cost = *typed != '*', diagonal = row[0];

        row[0] += cost;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (cost && *typed != name[i - 1]);

            diagonal = row[i];
            row[i] = MIN(replaced, MIN(row[i], row[i - 1]) + cost);
        }
    }
    return row[length];
}

/* The name in a snapshot that a mistyped selector is nearest to, or NULL. */
static const char *nearest_name(const struct ctr_snapshot *snapshot,
                                const struct ctr_selector *selector)
{
    size_t best = 2 + strlen(selector->glob) / 4;
    const char *nearest = NULL, *holding = NULL;

    ctr_each_series(series, snapshot) {
        size_t edits = distance(selector->glob, series->name);

        if (edits && edits < best) {
            best = edits;
            nearest = series->name;
        }
        if (edits && !holding && strstr(series->name, selector->glob))
            holding = series->name;
    }
    /* A name that holds what was typed is a better guess than one that takes many edits. */
    return !nearest || (holding && best > 2) ? holding : nearest;
}

/*
 * The series with the selector's name that comes nearest to being wanted, or NULL. The weights make
 * each test outrank all those before it, so what stops the winner is the most telling cause.
 */
static const struct ctr_series *find_namesake(const struct ctr_snapshot *snapshot,
                                              const struct ctr_filter *filter,
                                              const struct ctr_selector *selector)
{
    const struct ctr_series *best = NULL;
    int best_score = 0;

    ctr_each_series(series, snapshot) {
        if (selector && !ctr_selector_matches_name(selector, series->name))
            continue;
        int score = 1 + (series->origin->state == CTR_STATE_LIVE) +
                    2 * (filter->labels.count && *series->labels) +
                    4 * (!selector || ctr_selector_matches(selector, series)) +
                    8 * ctr_filter_wants_program(filter, series->origin->program) +
                    16 * ctr_filter_wants(filter, series);

        if (score > best_score) {
            best = series;
            best_score = score;
        }
    }
    return best;
}

#define MOST_LISTED 8

/* Lists a few different words. */
static void add_word(struct text *hint, struct ctr_words *listed, const char *word)
{
    each_item(each, *listed)
        if (!strcmp(each, word))
            return;
    if (listed->count <= MOST_LISTED) {
        text_printf(hint, "%s%s", listed->count ? ", " : "",
                    listed->count < MOST_LISTED ? word : "...");
        APPEND(listed, word);
    }
}

void explain_keys(struct text *hint, const struct ctr_selector *selector,
                  const struct ctr_snapshot *snapshot)
{
    struct ctr_words listed = {0};

    text_add(hint, "it has ");
    ctr_each_series(series, snapshot)
        if (ctr_selector_matches_name(selector, series->name))
            for (const char *const *label = series->labels; *label; label += 2)
                add_word(hint, &listed, label[0]);
    if (!listed.count)
        text_add(hint, "none");
    free(listed.items);
}

/* Returns false if each of the selector's tests is passed by some series of its name. */
static bool explain_label(struct text *hint, const struct ctr_selector *selector,
                          const struct ctr_snapshot *everything)
{
    for (size_t i = 0; i < selector->test_count; i++) {
        const struct ctr_label_test *test = &selector->tests[i];
        struct ctr_words listed = {0};
        struct text values = {0};
        bool passed = false;

        ctr_each_series(series, everything) {
            const char *value = ctr_label_value(series->labels, test->key);

            if (!ctr_selector_matches_name(selector, series->name))
                continue;
            if (ctr_label_test_passes(test, value))
                passed = true;
            if (value)
                add_word(&values, &listed, value);
        }
        if (!passed && listed.count) {
            text_printf(hint,
                        "so far its %s has only been %s; in ctr-get -x or ctr-check, what is "
                        "counted is 0 for any other",
                        test->key, values.data);
        } else if (!passed) {
            text_printf(hint, "it has no label '%s': ", test->key);
            explain_keys(hint, selector, everything);
        }
        text_release(&values);
        free(listed.items);
        if (!passed)
            return true;
    }
    return false;
}

static void explain_namesake(struct text *hint, const struct request *request,
                             const struct ctr_selector *selector, const struct ctr_series *series)
{
    char name[CTR_STATISTIC_SIZE];

    if (selector && !ctr_selector_applies(selector, series->kind) && is_gauge(series) &&
        ctr_statistic_describes_level(selector->statistic)) {
        text_printf(hint, "%s is a gauge: for its %s, name it in full, or add --kind gauge",
                    series->name, ctr_statistic_name(selector->statistic, name));
    } else if (selector && !ctr_selector_applies(selector, series->kind)) {
        text_printf(hint, "%s is a %s, and has no %s", series->name, ctr_kind_name(series->kind),
                    ctr_statistic_name(selector->statistic, name));
    } else if (!ctr_filter_wants(&(struct ctr_filter){.excluded = request->filter.excluded},
                                 series)) {
        text_printf(hint, "--exclude leaves out %s", series->name);
    } else if (request->filter.kinds && !(request->filter.kinds & 1U << series->kind)) {
        text_printf(hint, "--kind leaves out the %s %s", ctr_kind_name(series->kind), series->name);
    } else if ((selector && !ctr_selector_matches(selector, series)) ||
               !ctr_filter_wants(&request->filter, series)) {
        text_add(hint, "there is ");
        text_add_name(hint, series, (struct ctr_statistic){0});
    } else if (!ctr_filter_wants_program(&request->filter, series->origin->program)) {
        text_printf(hint, "-P leaves out the program '%s'", series->origin->program);
    } else if (series->origin->state != CTR_STATE_LIVE && !request_wants_ended(request)) {
        text_printf(hint, "%s has ended, and -a includes it", series->origin->program);
    } else if (request->daemon ||
               (request->type != REQUEST_PRESENT && request_allows_countd(request))) {
        text_printf(hint, "countd has not sampled it%s",
                    strcmp(series->origin->source, CTR_OWN_SOURCE) ? " (start it with --foreign)"
                                                                   : "");
    }
}

static bool is_category_of(const char *word, const char *name)
{
    return !strncmp(word, name, strlen(word)) && name[strlen(word)] == '.';
}

void explain_from_snapshot(struct text *hint, const struct request *request,
                           const struct ctr_selector *selector,
                           const struct ctr_snapshot *everything)
{
    const struct ctr_series *namesake = find_namesake(everything, &request->filter, selector);
    const char *nearest = selector ? nearest_name(everything, selector) : NULL;

    if (namesake && selector && explain_label(hint, selector, everything))
        return;
    if (namesake)
        explain_namesake(hint, request, selector, namesake);
    else if (nearest && is_category_of(selector->glob, nearest))
        text_printf(hint, "did you mean '%s.*'?", selector->glob);
    else if (nearest)
        text_printf(hint, "did you mean %s?", nearest);
}

static void explain_emptiness(struct text *hint, const struct request *request)
{
    bool from_file = request->paths.count || request->store;

    if (request->pids.count)
        text_printf(hint, "process %d %s", request->pids.items[0],
                    from_file ? "is not in what -f names" : "writes to no arena");
    else if (from_file)
        return;
    else if (!*ctr_directory())
        text_add(hint, "CTR_DIR is empty");
    else
        text_printf(hint, "no arena in %s%s", ctr_directory(),
                    request->foreign ? "" : " (--foreign finds other libraries' counters)");
}

static bool is_program(const char *text, const struct ctr_snapshot *everything)
{
    ctr_each_origin(origin, everything)
        if (!strcmp(origin->program, text))
            return true;
    return false;
}

/* Returns whether the selector looks like an operand that wanted an option before it. */
static bool explain_missing_option(struct text *line, const char *text,
                                   const struct ctr_snapshot *everything)
{
    if (!text[strspn(text, "0123456789")])
        text_printf(line, ": for the process, say -p %s", text);
    else if (is_program(text, everything))
        text_printf(line, ": for the program, say -P %s", text);
    else if ((strchr(text, '/') || strstr(text, ".json")) && !access(text, F_OK))
        text_printf(line, ": for the file, say -f %s", text);
    else
        return false;
    return true;
}

/* An arena goes when its program exits, and then only countd knows what was in it. */
static bool countd_remembers(const struct request *request, const struct answer *answer,
                             const struct ctr_selector *selector)
{
    struct request one = {REQUEST_TOTALS, .adds_labels = true,
                          .filter = {.selectors = {(struct ctr_selector *)selector, 1},
                                     .programs = request->filter.programs,
                                     .labels = request->filter.labels,
                                     .excluded = request->filter.excluded,
                                     .kinds = request->filter.kinds}};
    struct answer totals = {0};
    struct ctr_error ignored;

    if (answer->source != FROM_ARENAS)
        return ctr_snapshot_has_match(&answer->absent, selector);
    if (!request_allows_countd(request) || request->pids.count)
        return false;
    ask(&one, &totals, &ignored);
    bool found = totals.present.series_count > 0;

    answer_release(&totals);
    return found;
}

static void explain_other_times(struct text *hint, const struct request *request,
                                const struct answer *answer, const struct ctr_selector *selector)
{
    const struct ctr_series *absent = find_namesake(&answer->absent, &request->filter, selector);

    if (request->type == REQUEST_PRESENT) {
        text_add(hint, "only processes that have ended had it: ctr-get --total, or -w, gives what "
                       "they counted");
        return;
    }
    text_add(hint, "countd has it, but not for that time");
    if (absent && is_gauge(absent))
        text_add(hint, ": a gauge is absent once its program has ended, or its source is down");
}

static int explain(struct text *line, const struct request *request, const struct answer *answer,
                   const struct ctr_selector *selector, const struct gathering *all)
{
    const struct ctr_snapshot *everything = all->snapshot;
    bool denied = all->denied && !find_namesake(everything, &request->filter, selector);
    struct text hint = {0};

    if (selector && explain_missing_option(line, selector->text, everything))
        return EXIT_TROUBLE;
    if (selector && health_named(selector->glob) < HEALTH_SERIES)
        text_add(&hint, "it takes a countd that has seen a process of the program, though a live "
                        "one gives health.live_processes by itself");
    else if (selector && (request->store || !ctr_snapshot_has_match(everything, selector)) &&
             countd_remembers(request, answer, selector))
        explain_other_times(&hint, request, answer, selector);
    else if (everything->origins)
        explain_from_snapshot(&hint, request, selector, everything);
    else if (!denied && !all->damaged)
        explain_emptiness(&hint, request);
    if (selector && !hint.length && selector->text[ctr_span_outside_braces(selector->text, "/+")])
        text_add(&hint, "arithmetic needs -x, and a space on either side of each operator");
    if (hint.length)
        text_printf(line, ": %s", hint.data);
    text_release(&hint);
    if (denied)
        text_printf(line, " (%s%s: permission denied)", all->first_denied,
                    all->denied > 1 ? " and others" : "");
    return denied || (all->damaged && !everything->origins) ? EXIT_TROUBLE : EXIT_NO_MATCH;
}

/* The totals have every series, and say whether its program is live. */
static void read_whole_store(const struct request *request, struct ctr_snapshot *everything)
{
    struct request wide = {REQUEST_TOTALS, .pids = request->pids, .foreign = request->foreign,
                           .store = request->store};
    struct answer answer = {0};
    struct ctr_error ignored;

    ask(&wide, &answer, &ignored);
    *everything = answer.present;
    answer.present = (struct ctr_snapshot){0};
    answer_release(&answer);
}

int explain_no_match(struct text *line, const struct request *request, const struct answer *answer,
                     const struct ctr_selector *selector)
{
    struct request wide = {
        .pids = request->pids, .paths = request->paths, .all = true, .foreign = request->foreign};
    struct ctr_snapshot everything = {0};
    struct gathering all = {&wide, &everything, .pids_may_lack = true};
    struct ctr_error ignored; /* whatever could fail here has failed the request itself */

    if (selector)
        text_printf(line, "no series matches '%.200s'", selector->text);
    else
        text_add(line, "no series");
    if (answer->is_step)
        return EXIT_NO_MATCH;
    if (request->store)
        read_whole_store(request, &everything);
    else if (can_read_again(request))
        gather(&all, &ignored);
    int status = explain(line, request, answer, selector, &all);

    ctr_snapshot_release(&everything);
    return status;
}
