/* Evaluates both sides of each condition, now and through the time of --for. */
#include "ctr-check/judge.h"

#include "common/ask/ask.h"
#include "common/base/numbers.h"
#include "common/request/evidence.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/*
 * --for judges a condition at every sample, up to the first of these. It takes fewer, down to the
 * second, as more series make each one dearer; and that many for time_to(), which is dearer still.
 */
enum { MOST_MOMENTS = 600, FEWEST_MOMENTS = 30, MOST_READINGS = 100000 };

/* The sentence must last as long as the judgement. */
static void add_trouble(struct judgement *judgement, const struct alert *alert,
                        const char *sentence)
{
    APPEND(&judgement->findings,
           (struct finding){alert, .state = FINDING_TROUBLE, .missing = sentence});
}

static bool compare(long double left, const struct condition *condition, long double right)
{
    if (left == right)
        return condition->relation != OTHER_THAN && !condition->strict;
    return condition->relation == OTHER_THAN ||
           condition->relation == (left < right ? AT_MOST : AT_LEAST);
}

static bool concerns(const struct condition *condition, const struct groups *groups,
                     const struct group *group)
{
    return program_has_terms(groups, group, &condition->left) &&
           program_has_terms(groups, group, &condition->right) &&
           (group_has_term(groups, group, &condition->left) ||
            group_has_term(groups, group, &condition->right));
}

/* The error is a mistake in the condition, such as units that do not agree. */
static int evaluate_finding(const struct check *check, const struct groups *groups,
                            struct finding *finding, struct ctr_error *error)
{
    const struct condition *condition = &finding->alert->condition;

    if (evaluate(groups, finding->group, condition->left.root, &finding->left, error) ||
        evaluate(groups, finding->group, condition->right.root, &finding->right, error) ||
        check_units(finding->left, finding->right, error))
        return -EINVAL;
    if (finding->left.lack.term || finding->right.lack.term)
        finding->state = FINDING_TROUBLE;
    else if (isnan(finding->left.value) || isnan(finding->right.value))
        finding->state = check->needs_value ? FINDING_BREACH : FINDING_NO_VALUE;
    else if (compare(finding->left.value, condition, finding->right.value))
        finding->state = FINDING_HOLDS;
    else
        finding->state = FINDING_BREACH;
    return 0;
}

/* Such a test was meant for a glob, and would count as 0 for ever. */
static bool misuses_equals(const struct ctr_snapshot *values, const struct ctr_selector *selector,
                           struct text *missing)
{
    for (size_t i = 0; i < selector->test_count; i++) {
        const struct ctr_label_test *test = &selector->tests[i];
        bool occurs = test->is_glob || !strpbrk(test->value, "*?[");

        ctr_each_series(series, values) {
            if (occurs)
                break;
            const char *value = ctr_label_value(series->labels, test->key);

            occurs = value && !strcmp(value, test->value) &&
                     ctr_selector_matches_name(selector, series->name);
        }
        if (!occurs) {
            text_printf(missing, "no %s is exactly \"%s\": for a glob, write %s%s\"%s\"", test->key,
                        test->value, test->key, test->negated ? "!~" : "~", test->value);
            return true;
        }
    }
    return false;
}

static bool side_has_evidence(const struct check *check, const struct groups *groups,
                              const struct expression *side, struct text *missing)
{
    each_term(term, side) {
        const struct answer *answer = groups_before(groups, term->ago)->answer;
        struct grounds grounds = {&check->request, answer_values(answer), &answer->coverage,
                                  &term->selector, .allow_failure = check->allow_failure};

        if (!evidence_is_complete(&grounds, missing) ||
            misuses_equals(grounds.snapshot, &term->selector, missing))
            return false;
    }
    return true;
}

static bool has_evidence(const struct check *check, const struct groups *groups,
                         const struct alert *alert, struct text *missing)
{
    return has_every_program(&check->request, answer_values(groups->answer), missing) &&
           side_has_evidence(check, groups, &alert->condition.left, missing) &&
           side_has_evidence(check, groups, &alert->condition.right, missing);
}

static const char *cannot_judge(struct judgement *judgement, const struct alert *alert,
                                const char *cause)
{
    return pool_printf(&judgement->pool, "%s'%.200s' cannot be judged: %s", alert->place,
                       alert->condition.text, cause);
}

/* Adds a finding for each group that the condition concerns. Returns false for a mistake in it. */
static bool judge_groups(struct judgement *judgement, const struct check *check,
                         const struct alert *alert)
{
    struct ctr_error error;

    each_item(group, judgement->groups.list) {
        struct finding finding = {alert, group};
        struct text lack = {0};

        if (!concerns(&alert->condition, &judgement->groups, group))
            continue;
        if (evaluate_finding(check, &judgement->groups, &finding, &error)) {
            add_trouble(judgement, alert, cannot_judge(judgement, alert, error.text));
            judgement->is_hopeless = true;
            return false;
        }
        if (finding.state == FINDING_TROUBLE) {
            text_add_lack(&lack, finding.left.lack.term ? finding.left.lack : finding.right.lack);
            finding.missing = cannot_judge(judgement, alert, lack.data);
            text_release(&lack);
        }
        APPEND(&judgement->findings, finding);
    }
    return true;
}

/* Of the findings from first on, only breaches are still worth a word. */
static void doubt_findings(struct judgement *judgement, size_t first, const struct alert *alert,
                           const char *cause)
{
    size_t kept = first;

    for (size_t i = first; i < judgement->findings.count; i++) {
        judgement->findings.items[i].is_doubted = true;
        if (judgement->findings.items[i].state == FINDING_BREACH)
            judgement->findings.items[kept++] = judgement->findings.items[i];
    }
    judgement->findings.count = kept;
    add_trouble(judgement, alert, cannot_judge(judgement, alert, cause));
}

/*
 * Looks at one earlier moment. A breach is only pending if the condition is known to have held
 * then, or if its series had yet to begin when the time of --for did. Returns whether there was
 * trouble.
 */
static bool look_back_at(struct judgement *judgement, const struct check *check, size_t first,
                         const struct groups *then)
{
    const struct alert *alert = judgement->findings.items[first].alert;
    struct text ignored = {0};
    bool is_known = has_evidence(check, then, alert, &ignored), was_trouble = !is_known;

    text_release(&ignored);
    for (size_t i = first; i < judgement->findings.count; i++) {
        struct finding *now = &judgement->findings.items[i];
        struct finding old = {alert, groups_find(then, now->group)};
        struct ctr_error error;

        if (!old.group || !concerns(&alert->condition, then, old.group)) {
            if (now->state == FINDING_BREACH && is_known && then->ago == check->lasting)
                now->state = FINDING_PENDING;
            continue;
        }
        if (evaluate_finding(check, then, &old, &error) || old.state == FINDING_TROUBLE)
            was_trouble = true;
        else if (old.state == FINDING_BREACH)
            now->broke_lately = true;
        else if (now->state == FINDING_BREACH && is_known)
            now->state = FINDING_PENDING;
    }
    return was_trouble;
}

/* The moments are step apart. One in a gap of the history has no answer, and is passed over. */
static void look_back(struct judgement *judgement, const struct check *check, size_t first,
                      int64_t step)
{
    const struct coverage *coverage = &judgement->answer.coverage;
    bool was_trouble = false, is_broken = false;
    char lasting[NUMBER_SIZE], begins[NUMBER_SIZE];

    for (int64_t ago = check->lasting; ago > 0; ago -= step) {
        const struct groups *then = groups_before(&judgement->groups, ago);

        if (then->answer->coverage.until && look_back_at(judgement, check, first, then))
            was_trouble = true;
    }
    for (size_t i = first; i < judgement->findings.count; i++) {
        judgement->findings.items[i].troubled_lately = was_trouble;
        is_broken |= judgement->findings.items[i].state == FINDING_BREACH;
    }
    if (!is_broken || coverage->history_begins <= coverage->until - check->lasting)
        return;
    const char *cause = pool_printf(
        &judgement->pool, "it fails, but whether it has for %s is not known: history begins at %s",
        format_duration(lasting, (double)check->lasting),
        format_time(begins, coverage->history_begins));

    doubt_findings(judgement, first, judgement->findings.items[first].alert, cause);
}

static bool names_exist(struct judgement *judgement, const struct check *check, struct alert *alert)
{
    struct expression *sides[] = {&alert->condition.left, &alert->condition.right};
    struct request request = check->request;
    struct ctr_error error;

    request.expressions.items = sides;
    request.expressions.count = LENGTH(sides);
    if (!check_terms_exist(&judgement->answer, &request, &error))
        return true;
    add_trouble(judgement, alert, pool_strdup(&judgement->pool, error.text));
    return false;
}

static void judge_alert(struct judgement *judgement, const struct check *check, struct alert *alert,
                        int64_t step)
{
    size_t first = judgement->findings.count;
    struct text missing = {0};

    if (!names_exist(judgement, check, alert) || !judge_groups(judgement, check, alert))
        return;
    if (!has_evidence(check, &judgement->groups, alert, &missing))
        doubt_findings(judgement, first, alert, missing.data);
    else if (judgement->findings.count == first)
        doubt_findings(
            judgement, first, alert,
            check->request.by.count
                ? "no group of --by has all of its series"
                : "no one program has all of its series: --across-programs adds programs up");
    else if (check->lasting)
        look_back(judgement, check, first, step);
    text_release(&missing);
    assert(judgement->findings.count > first);
}

/* Asks for the present, and for a moment each step back to the start of the time of --for. */
static void judge_in_steps(struct judgement *judgement, struct check *check, int64_t step)
{
    struct request *request = &check->request;
    size_t pasts = request->earlier.count;
    struct ctr_error error;

    for (int64_t ago = check->lasting; ago > 0; ago -= step) {
        APPEND(&request->earlier, ago);
        for (size_t i = 0; i < pasts; i++) {
            int64_t further = ago + request->earlier.items[i];

            APPEND(&request->earlier, further);
        }
    }
    int result = ask(request, &judgement->answer, &error);

    groups_select_terms(&judgement->groups, request);
    if (!result)
        result = groups_add_up(&judgement->groups, &judgement->answer, request, &error);
    const char *advice = result == -ENOTUNIQ ? ": --sum adds them up" : "";

    each_item(alert, check->alerts) {
        if (result)
            add_trouble(judgement, alert,
                        pool_printf(&judgement->pool, "%s%s", error.text, advice));
        else
            judge_alert(judgement, check, alert, step);
    }
    judgement->is_hopeless |= result != 0;
    request->earlier.count = pasts;
}

static bool has_state(const struct judgement *judgement, enum finding_state state)
{
    each_pointer(finding, judgement->findings)
        if (finding->state == state)
            return true;
    return false;
}

static int64_t fine_step(const struct judgement *judgement, const struct check *check)
{
    size_t readings = 1 + answer_values(&judgement->answer)->series_count;
    size_t moments =
        MIN(MOST_MOMENTS, MOST_READINGS / readings) / (1 + check->request.earlier.count);

    if (moments < FEWEST_MOMENTS || check->request.trends)
        moments = FEWEST_MOMENTS;
    return MAX(judgement->answer.coverage.interval, check->lasting / (int64_t)moments + 1);
}

/* Most checks hold, and for those one look at the start of the time of --for is enough. */
void judge(struct judgement *judgement, struct check *check)
{
    judge_in_steps(judgement, check, check->lasting);
    if (!check->lasting || !judgement->answer.coverage.interval ||
        !(check->had_failures || has_state(judgement, FINDING_BREACH)))
        return;
    int64_t step = fine_step(judgement, check);

    judgement_release(judgement);
    judge_in_steps(judgement, check, step);
}

enum finding_state worst_state(const struct judgement *judgement)
{
    enum finding_state worst = FINDING_HOLDS;

    each_pointer(finding, judgement->findings)
        worst = MAX(worst, finding->state);
    return worst;
}

void judgement_release(struct judgement *judgement)
{
    free(judgement->findings.items);
    groups_release(&judgement->groups);
    answer_release(&judgement->answer);
    ctr_pool_release(&judgement->pool);
    *judgement = (struct judgement){0};
}
