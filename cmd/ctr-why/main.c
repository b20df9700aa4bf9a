/* ctr-why: the series that left their usual behaviour in some range of time. */
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/message.h"
#include "common/format/names.h"
#include "common/print/report.h"
#include "common/request/options.h"
#include "ctr-why/show.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define USUAL_RANGE (5 * MINUTE)
/* A cause may come before its effect is seen, so --at starts early by this part of a range. */
#define EARLY_PART 5
/* A terminal gets no more rows than this, so that the first do not scroll away. */
#define SCREENFUL 20

static struct request request;
static struct output output = {.columns = suspect_columns, .formats = FORMATS_USUAL};
static int64_t top;

static const struct command_option options[] = {
    {0, "at", "TIME", "the range starts a little before TIME", take_string,
     &request.period.typed.at},
    SPAN_OPTIONS(&request),
    FILTER_OPTIONS(&request),
    KIND_OPTION(&request),
    BY_OPTION(&request),
    EXPR_OPTION(&request),
    STORE_OPTION(&request),
    {'n', "top", "COUNT", "the highest scores, even if they do not stand out", take_count, &top},
    FORMAT_OPTIONS(&output, "table, tsv or json"),
    COLUMN_OPTIONS(&output),
    SORT_OPTION(&output),
    {0},
};

static bool may_mean_countd(const struct ctr_selectors *selectors)
{
    each_pointer(selector, *selectors)
        if (strcmp(selector->glob, "*") != 0)
            return true;
    return false;
}

/* countd's own series follow the load on it, so they would always be news. */
static void leave_out_countd(struct ctr_filter *filter)
{
    struct ctr_error error;

    if (!filter->programs.count && !may_mean_countd(&filter->selectors) &&
        !may_mean_countd(&filter->needed))
        must_succeed(ctr_filter_exclude(filter, "countd.*", &error));
}

/* To other commands --at is a moment. Here it places the range. */
static void complete_request(char **selectors)
{
    struct period *period = &request.period;

    if (period->typed.at && period_has_times(period))
        die("--at places the range, so it excludes --since and --until: -w gives its length");
    if (!period->window && !period->typed.since)
        period->window = USUAL_RANGE;
    if (period->typed.at) {
        period->typed = (struct typed_times){.since = period->typed.at};
        period->lead = period->window / EARLY_PART;
    }
    request_complete(&request, selectors);
    request.by_program = true;
    leave_out_countd(&request.filter);
}

/* Returns the exit status for when there is no series at all. */
static int report_unmatched_selectors(const struct evidence_of_change *evidence)
{
    const struct recording *recording = &evidence->recording;
    int status = EXIT_NO_MATCH;

    if (!request.filter.selectors.count && !recording->subjects.count)
        return report_no_match(&request, &evidence->range, NULL);
    each_pointer(selector, request.filter.selectors) {
        bool matched = false;

        each_item(subject, recording->subjects)
            if (ctr_selector_matches_name(selector, subject->series.name))
                matched = true;
        if (!matched)
            status = report_no_match(&request, &evidence->range, selector);
    }
    return status;
}

/* Fills an empty list, best first. */
static void investigate(struct suspects *suspects, struct evidence_of_change *evidence)
{
    struct subjects chosen = {0};
    struct ctr_error error;

    find_suspects(suspects, &evidence->recording);
    choose_for_review(&chosen, suspects, &evidence->recording);
    if (gather_past(evidence, &request, &chosen, &error))
        die("%s", error.text);
    review_suspects(suspects, &evidence->recording, &evidence->past);
    rank_suspects(suspects, &evidence->recording);
    free(chosen.items);
}

static size_t count_to_show(size_t unexcused, size_t outstanding)
{
    if (top)
        return MIN((size_t)top, unexcused);
    return output.format == FORMAT_TABLE ? MIN(outstanding, SCREENFUL) : outstanding;
}

static void warn_of_unreviewed(const struct suspects *suspects)
{
    struct text first = {0};
    size_t count = 0;

    each_pointer(suspect, *suspects) {
        if (!stands_out(suspect) || suspect->is_reviewed)
            continue;
        if (!count)
            text_add_name(&first, &suspect->subject->series, (struct ctr_statistic){0});
        count++;
    }
    if (count)
        warning(
            "changes that are judged by recent history alone, and may be usual: %zu, such as %s; "
            "select fewer series to have all of their history read",
            count, first.data);
    text_release(&first);
}

static int explain(struct evidence_of_change *evidence)
{
    struct suspects suspects = {0};
    size_t outstanding = 0, unexcused = 0;
    size_t series = evidence->recording.subjects.count;
    int unmatched_status = report_unmatched_selectors(evidence);

    investigate(&suspects, evidence);
    each_pointer(suspect, suspects) {
        outstanding += stands_out(suspect);
        unexcused += !suspect->excuse;
    }
    struct findings findings = {evidence, &suspects, count_to_show(unexcused, outstanding),
                                unexcused};

    show_suspects(&output, &findings);
    flush_stdout();
    if (!top && findings.shown < outstanding)
        warning("%zu more stand out: -n %zu shows them all", outstanding - findings.shown,
                outstanding);
    warn_of_unreviewed(&suspects);
    if (series && !outstanding)
        warning("nothing stands out among %zu series%s", series,
                unexcused && !top ? ": -n 5 shows the nearest" : "");
    show_asides(&output, &findings);
    free(suspects.items);
    if (!series)
        return unmatched_status;
    return outstanding ? EXIT_SUCCESS : EXIT_NO_MATCH;
}

int main(int argc, char **argv)
{
    static const struct command command = {
        .usage = "[options] [SELECTOR...]",
        .summary = "Show what changed in a range of time: the last 5 minutes, unless told.",
        .options = options,
        .more_help = COLUMN_HELP(suspect_columns),
        .manual = "ctr-why(1)",
    };
    static struct evidence_of_change evidence;
    struct ctr_error error;

    complete_request(parse_options(&command, argc, argv));
    output.default_columns = SUSPECT_COLUMNS;
    if (output_format(&output) == FORMAT_TABLE)
        output.default_columns = SUSPECT_COLUMNS ",HISTORY,NOTE";
    output_prepare(&output);

    int result = gather_evidence(&evidence, &request, &error);

    report_warnings(&evidence.warnings);
    if (result)
        die("%s", error.text);
    int status = explain(&evidence);

    evidence_release(&evidence);
    return finish(status);
}
