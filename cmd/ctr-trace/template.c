/* A cache of the templates that were used lately, with one for each hash. */
#include "ctr-trace/template.h"

#include <assert.h>

#define CACHE_BITS 10

static bool is_alike(const struct trace_event *a, const struct trace_event *b)
{
    return a->timer && a->timer == b->timer && a->tid == b->tid && a->pid == b->pid &&
           a->preempted == b->preempted && a->origin == b->origin && a->arena == b->arena;
}

struct line_template *template_for(const struct trace_event *event)
{
    static struct line_template cache[1 << CACHE_BITS];
    uint64_t key = (uintptr_t)event->timer ^ (uint64_t)event->tid << 32;
    struct line_template *template = &cache[key * 0x9e3779b97f4a7c15 >> (64 - CACHE_BITS)];

    if (!is_alike(&template->model, event)) {
        template->model = *event;
        template->blank_count = 0;
        text_clear(&template->text);
    }
    return template;
}

void template_add_blank(struct line_template *template, blank_filler *fill)
{
    assert(template->blank_count < MAX_COLUMNS);
    template->blanks[template->blank_count++] =
        (struct template_blank){template->text.length, fill};
}

void template_fill_in(struct text *text, const struct line_template *template,
                      const struct trace_event *event)
{
    size_t done = 0;

    for (size_t i = 0; i < template->blank_count; i++) {
        const struct template_blank *blank = &template->blanks[i];

        if (blank->at > done)
            text_add_bytes(text, template->text.data + done, blank->at - done);
        blank->fill(text, event);
        done = blank->at;
    }
    text_add_bytes(text, template->text.data + done, template->text.length - done);
}
