/* Puts findings into words. */
#include "ctr-check/report.h"

#include "common/format/json.h"
#include "common/format/names.h"
#include "common/print/cell.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static void add_quantity(struct text *text, struct quantity quantity)
{
    struct cell cell = number_cell(quantity_number(quantity));

    text_add_cell(text, &cell, true, true);
}

void text_add_group(struct text *text, const struct group *group)
{
    text_add_printable(text, group->program);
    text_add_name(text, &(struct ctr_series){.name = "", .labels = group->labels},
                  (struct ctr_statistic){CTR_STAT_VALUE});
}

/* A side that is just one term has been shown already. Returns how many there now are. */
static size_t add_terms(struct text *text, const struct judgement *judgement,
                        const struct finding *finding, const struct expression *side, size_t count)
{
    each_term(term, side) {
        struct quantity quantity;
        struct ctr_error ignored; /* it was evaluated once before, as part of its side */

        if (term == side->root ||
            evaluate(&judgement->groups, finding->group, term, &quantity, &ignored))
            continue;
        text_add(text, count ? ", " : " (");
        text_add_printable(text, term->text);
        text_add(text, " is ");
        add_quantity(text, quantity);
        count++;
    }
    return count;
}

/* countd remembers a program for good, and would report a retired one for as long. */
static bool seems_retired(const struct judgement *judgement, const struct group *group)
{
    const struct answer *answer = &judgement->answer;

    if (answer->source == FROM_ARENAS || !answer->windowed || !*group->program)
        return false;
    return !judgement->groups.request->arenas.count && !group->origin->live_processes &&
           !group->whole->has_counted;
}

void text_add_finding(struct text *text, const struct judgement *judgement,
                      const struct finding *finding)
{
    static const char *const verbs[] = {[FINDING_HOLDS] = "holds",
                                        [FINDING_PENDING] = "fails, but not yet for long enough",
                                        [FINDING_BREACH] = "fails"};
    const struct condition *condition = &finding->alert->condition;
    size_t start = text->length;

    if (finding->group)
        text_add_group(text, finding->group);
    if (text->length > start)
        text_add(text, ": ");
    if (finding->state == FINDING_TROUBLE) {
        text_add_printable(text, finding->missing);
        return;
    }
    assert(finding->group);
    text_add_char(text, '\'');
    text_add_printable(text, condition->text);
    if (isnan(finding->left.value) || isnan(finding->right.value)) {
        text_add(text, "' has no value");
    } else {
        text_printf(text, "' %s: ", verbs[finding->state]);
        add_quantity(text, finding->left);
        text_add(text, " against ");
        add_quantity(text, finding->right);
    }
    size_t terms = add_terms(text, judgement, finding, &condition->left, 0);

    if (add_terms(text, judgement, finding, &condition->right, terms))
        text_add_char(text, ')');
    if (finding->left.is_hung || finding->right.is_hung)
        text_add(text, "; spans are hung, and count as the time that they have been open");
    if (finding->state == FINDING_BREACH && seems_retired(judgement, finding->group)) {
        text_add(text, "; it is not running: if it has been retired, type ctr-rm --forget -P ");
        text_add_printable(text, finding->group->program);
    }
}

static void add_json_quantity(struct text *text, const char *key, const struct finding *finding,
                              struct quantity quantity)
{
    if (!finding->group)
        quantity.value = NAN;
    json_add_cell(text, key, number_cell(quantity_number(quantity)));
}

void json_add_finding(struct text *text, const struct finding *finding)
{
    static const char *const verdicts[] = {"holds", "holds", "pending", "broken", "trouble"};
    const struct group *group = finding->group;

    text_add_char(text, '{');
    json_add_text(text, "condition", finding->alert->condition.text);
    json_add_text(text, "program", group && *group->program ? group->program : NULL);
    json_add_labels(text, group ? group->labels : (const char *const[]){NULL});
    json_add_bool(text, "holds", finding->state < FINDING_PENDING);
    add_json_quantity(text, "left", finding, finding->left);
    add_json_quantity(text, "right", finding, finding->right);
    json_add_text(text, "verdict", verdicts[finding->state]);
    if (finding->missing)
        json_add_text(text, "text", finding->missing);
    text_add_char(text, '}');
}

bool repeats_trouble(const struct judgement *judgement, const struct finding *finding)
{
    return finding > judgement->findings.items && !finding->group && !finding[-1].group &&
           !strcmp(finding->missing, finding[-1].missing);
}
