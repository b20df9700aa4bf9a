/* Evaluates both sides of each condition, and compares them. */
#include "ctr-check/judge.h"

#include "common/ask/ask.h"
#include "common/base/list.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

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

static int judge_group(struct judgement *judgement, const struct alert *alert,
                       const struct group *group, struct ctr_error *error)
{
    const struct condition *condition = &alert->condition;
    struct finding finding = {alert, group};

    if (evaluate(&judgement->groups, group, condition->left.root, &finding.left, error) ||
        evaluate(&judgement->groups, group, condition->right.root, &finding.right, error) ||
        check_units(finding.left, finding.right, error))
        return -EINVAL;
    if (isnan(finding.left.value) || isnan(finding.right.value))
        finding.state = FINDING_NO_VALUE;
    else if (!compare(finding.left.value, condition, finding.right.value))
        finding.state = FINDING_BREACH;
    APPEND(&judgement->findings, finding);
    return 0;
}

static int judge_alert(struct judgement *judgement, const struct alert *alert,
                       const struct request *request, struct ctr_error *error)
{
    size_t earlier = judgement->findings.count;

    each_item(group, judgement->groups.list)
        if (concerns(&alert->condition, &judgement->groups, group) &&
            judge_group(judgement, alert, group, error))
            return -EINVAL;
    if (judgement->findings.count > earlier)
        return 0;
    /* A condition that is checked nowhere must not pass for one that holds. */
    if (request->by.count)
        return ctr_fail(error, EAGAIN, "no group of --by has all of its series");
    return ctr_fail(error, EAGAIN,
                    "no one program has all of its series: --across-programs adds programs up");
}

int judge(struct judgement *judgement, const struct alerts *alerts, struct request *request,
          struct ctr_error *error)
{
    struct ctr_error cause;

    if (ask(request, &judgement->answer, error))
        return -EINVAL;
    if (check_terms_exist(&judgement->answer, request, error))
        return -EAGAIN;
    groups_select_terms(&judgement->groups, request);
    int result = groups_add_up(&judgement->groups, &judgement->answer, request, &cause);

    if (result)
        return ctr_fail(error, EINVAL, "%s%s", cause.text,
                        result == -ENOTUNIQ ? ": --sum adds them up" : "");
    each_item(alert, *alerts) {
        result = judge_alert(judgement, alert, request, &cause);
        if (result)
            return ctr_fail(error, -result, "%s'%.200s': %s", alert->place, alert->condition.text,
                            cause.text);
    }
    return 0;
}

size_t count_findings(const struct judgement *judgement, enum finding_state state)
{
    size_t count = 0;

    each_pointer(finding, judgement->findings)
        if (finding->state == state)
            count++;
    return count;
}

bool is_incomplete(const struct judgement *judgement)
{
    return answer_values(&judgement->answer)->loss_count > 0;
}

void judgement_release(struct judgement *judgement)
{
    free(judgement->findings.items);
    groups_release(&judgement->groups);
    answer_release(&judgement->answer);
    *judgement = (struct judgement){0};
}
