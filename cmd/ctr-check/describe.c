/* Puts findings into words. */
#include "ctr-check/describe.h"

#include "common/format/json.h"
#include "common/format/names.h"
#include "common/print/cell.h"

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

void text_add_finding(struct text *text, const struct judgement *judgement,
                      const struct finding *finding)
{
    static const char *const verbs[] = {
        [FINDING_HOLDS] = "holds", [FINDING_NO_VALUE] = "has no value", [FINDING_BREACH] = "fails"};
    const struct condition *condition = &finding->alert->condition;
    size_t start = text->length;

    text_add_group(text, finding->group);
    text_add(text, text->length > start ? ": '" : "'");
    text_add_printable(text, condition->text);
    text_printf(text, "' %s", verbs[finding->state]);
    if (finding->state != FINDING_NO_VALUE) {
        text_add(text, ": ");
        add_quantity(text, finding->left);
        text_add(text, " against ");
        add_quantity(text, finding->right);
    }
    size_t terms = add_terms(text, judgement, finding, &condition->left, 0);

    if (add_terms(text, judgement, finding, &condition->right, terms))
        text_add_char(text, ')');
}

void json_add_finding(struct text *text, const struct finding *finding)
{
    const char *program = finding->group->program;

    text_add_char(text, '{');
    json_add_text(text, "condition", finding->alert->condition.text);
    json_add_text(text, "program", *program ? program : NULL);
    json_add_labels(text, finding->group->labels);
    json_add_bool(text, "holds", finding->state != FINDING_BREACH);
    json_add_key(text, "left");
    text_add_json_number(text, number_cell(quantity_number(finding->left)));
    json_add_key(text, "right");
    text_add_json_number(text, number_cell(quantity_number(finding->right)));
    text_add_char(text, '}');
}
