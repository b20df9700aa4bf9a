/* Explains why nothing matched, and what might have been meant. */
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/format/names.h"
#include "common/query/gather.h"
#include "format/name.h"
#include "read/find.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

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
            row[i] = least(replaced, least(row[i], row[i - 1]) + cost);
        }
    }
    return row[length];
}

const char *nearest_name(const struct ctr_snapshot *snapshot, const struct ctr_selector *selector)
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
    return holding && best > 2 ? holding : nearest ? nearest : holding;
}

static void warn_refused(const struct ctr_origin *origin, const char *who, enum ctr_refusal refusal)
{
    static const char *const causes[CTR_REFUSALS] = {
        [CTR_REFUSED_ROOM] = "no room (is the directory full, or CTR_SIZE too small?)",
        [CTR_REFUSED_CLASH] = "the name is taken by another kind of series",
        [CTR_REFUSED_LIMIT] = "past a limit, such as a name's length (see libcounter(7))",
        [CTR_REFUSED_INVALID] = "an empty name, or a label that is empty, repeated or has no value",
    };
    const char *first = origin->unpublished_name[refusal];

    if (origin->unpublished[refusal])
        warning("%s: %" PRId64 " series not published%s%s: %s", who, origin->unpublished[refusal],
                *first ? ", first " : "", first, causes[refusal]);
}

void warn_unpublished(const struct ctr_snapshot *snapshot)
{
    ctr_each_origin(origin, snapshot) {
        const char *who = *origin->arena ? origin->arena : origin->program;

        for (int refusal = 0; refusal < CTR_REFUSALS; refusal++)
            warn_refused(origin, who, refusal);
        if (origin->lost)
            warning("%s: %" PRId64 " observations or marks lost: no room", who, origin->lost);
    }
}

/* The series of that name that comes nearest to matching, or NULL. */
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

static void explain_namesake(struct text *hint, const struct request *request,
                             const struct ctr_selector *selector, const struct ctr_series *series)
{
    char name[CTR_STATISTIC_SIZE];

    if (selector && !ctr_statistic_applies(selector->statistic, series->kind)) {
        text_printf(hint, "%s is a %s, and has no %s", series->name, ctr_kind_name(series->kind),
                    ctr_statistic_name(selector->statistic, name));
    } else if (!ctr_filter_wants(&(struct ctr_filter){.excluded = request->filter.excluded},
                                 series)) {
        text_printf(hint, "--exclude leaves out %s", series->name);
    } else if ((selector && !ctr_selector_matches(selector, series)) ||
               !ctr_filter_wants(&request->filter, series)) {
        text_add(hint, "there is ");
        text_add_name(hint, series, (struct ctr_statistic){0});
    } else if (!ctr_filter_wants_program(&request->filter, series->origin->program)) {
        text_printf(hint, "-P leaves out the program '%s'", series->origin->program);
    } else if (series->origin->state != CTR_STATE_LIVE && !request_wants_ended(request)) {
        text_printf(hint, "%s has ended, and -a includes it", series->origin->program);
    } else if (request->daemon ||
               (request->period.window && !request->direct && !request->paths.count)) {
        text_printf(hint, "countd has not sampled it%s",
                    strcmp(series->origin->source, CTR_OWN_SOURCE) ? " (start it with --foreign)"
                                                                   : "");
    }
}

static bool is_category_of(const char *word, const char *name)
{
    return !strncmp(word, name, strlen(word)) && name[strlen(word)] == '.';
}

static void explain(struct text *hint, const struct request *request,
                    const struct ctr_selector *selector, const struct ctr_snapshot *everything)
{
    const struct ctr_series *namesake = find_namesake(everything, &request->filter, selector);
    const char *nearest = selector ? nearest_name(everything, selector) : NULL;

    if (namesake)
        explain_namesake(hint, request, selector, namesake);
    else if (nearest && is_category_of(selector->glob, nearest))
        text_printf(hint, "did you mean '%s.*'?", selector->glob);
    else if (nearest)
        text_printf(hint, "did you mean %s?", nearest);
    else if (everything->origins || (request->paths.count && !request->pids.count))
        return;
    else if (request->pids.count)
        text_printf(hint, "process %d %s", request->pids.items[0],
                    request->paths.count ? "is not in what -f names" : "writes to no arena");
    else if (!*ctr_directory())
        text_add(hint, "CTR_DIR is empty");
    else
        text_printf(hint, "no arena in %s%s", ctr_directory(),
                    request->foreign ? "" : " (--foreign finds other libraries' counters)");
}

/* Returns whether the selector looks like an operand that wanted an option before it. */
static bool lacks_option(const struct ctr_selector *selector, const struct ctr_snapshot *everything)
{
    const char *text = selector->text, *option = NULL, *what = NULL;

    ctr_each_origin(origin, everything)
        if (!strcmp(origin->program, text))
            option = "-P", what = "program";
    if (!text[strspn(text, "0123456789")])
        option = "-p", what = "process";
    else if (!option && (strchr(text, '/') || strstr(text, ".json")) && !access(text, F_OK))
        option = "-f", what = "file";
    if (option)
        warning("no series matches '%s': for the %s, say %s %s", text, what, option, text);
    return option != NULL;
}

static int report(const struct request *request, const struct ctr_selector *selector,
                  const struct ctr_snapshot *everything)
{
    struct text line = {0}, hint = {0};

    if (selector && lacks_option(selector, everything))
        return EXIT_TROUBLE;
    bool denied = unreadable.denied && !find_namesake(everything, &request->filter, selector);

    if (selector)
        text_printf(&line, "no series matches '%.200s'", selector->text);
    else
        text_add(&line, "no series");
    if (!denied || everything->origins)
        explain(&hint, request, selector, everything);
    if (hint.length && (everything->origins || !unreadable.damaged))
        text_printf(&line, ": %s", hint.data);
    if (denied)
        text_printf(&line, " (%s%s: permission denied)", unreadable.first_denied,
                    unreadable.denied > 1 ? " and others" : "");
    warning("%s", line.data);
    text_release(&line);
    text_release(&hint);
    return denied || (unreadable.damaged && !everything->origins) ? EXIT_TROUBLE : EXIT_NO_MATCH;
}

int report_no_match(const struct request *request, const struct ctr_selector *selector)
{
    struct request wide = {
        .pids = request->pids, .paths = request->paths, .all = true, .foreign = request->foreign};
    struct ctr_snapshot everything = {0};

    if (can_read_again(request))
        gather(&wide, &everything);
    int status = report(request, selector, &everything);

    ctr_snapshot_release(&everything);
    return status;
}
