/* Keeps the forms that were used lately. */
#include "form.h"

#define FORM_BITS 10

static bool is_alike(const struct event *a, const struct event *b)
{
    return a->timer && a->timer == b->timer && a->tid == b->tid && a->pid == b->pid &&
           a->preempted == b->preempted && a->origin == b->origin && a->arena == b->arena;
}

struct form *form_for(const struct event *event)
{
    static struct form forms[1 << FORM_BITS];
    uint64_t key = (uintptr_t)event->timer ^ (uint64_t)event->tid << 32;
    struct form *form = &forms[key * 0x9e3779b97f4a7c15 >> (64 - FORM_BITS)];

    if (!is_alike(&form->model, event)) {
        form->model = *event;
        form->blank_count = 0;
        text_clear(&form->text);
    }
    return form;
}

void form_add_blank(struct form *form, blank_filler *fill)
{
    form->blanks[form->blank_count++] = (struct blank){form->text.length, fill};
}

void form_fill_in(struct text *text, const struct form *form, const struct event *event)
{
    size_t done = 0;

    for (const struct blank *blank = form->blanks; blank < form->blanks + form->blank_count;
         done = blank++->at) {
        if (blank->at > done)
            text_add_bytes(text, form->text.data + done, blank->at - done);
        blank->fill(text, event);
    }
    text_add_bytes(text, form->text.data + done, form->text.length - done);
}
