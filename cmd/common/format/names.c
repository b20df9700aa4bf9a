/* Writes series' names and marks. */
#include "common/format/names.h"

#include "common/base/numbers.h"

void text_add_name(struct text *text, const struct ctr_series *series,
                   struct ctr_statistic statistic)
{
    char name[CTR_STATISTIC_SIZE];

    text_add_escaped(text, series->name, " ");
    for (const char *const *label = series->labels; *label; label += 2) {
        text_add_char(text, label == series->labels ? '{' : ',');
        text_add_escaped(text, label[0], " \"'=,}!");
        text_add(text, "=\"");
        text_add_escaped(text, label[1], " \"");
        text_add(text, label[2] ? "\"" : "\"}");
    }
    if (statistic.type != CTR_STAT_VALUE)
        text_printf(text, ":%s", ctr_statistic_name(statistic, name));
}

void text_add_mark(struct text *text, const struct ctr_mark_entry *mark)
{
    text_printf(text, "%s ", format_time((char[NUMBER_SIZE]){0}, mark->time));
    text_add_printable(text, mark->origin->program);
    text_add(text, ": ");
    text_add_printable(text, mark->text);
}
