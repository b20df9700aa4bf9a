/*
 * --state: a file of what was failing at the last run, so that only changes are printed. It has a
 * heading, and then a line for each failure: its kind, condition and group.
 *
 * No change is ever lost. The file is locked from before the question is asked until it has been
 * replaced, and it is replaced only once the changes have been written out. So a run that is killed
 * leaves the next to print them, at worst for a second time.
 */
#include "ctr-check/report.h"

#include "common/base/draft.h"
#include "common/base/message.h"
#include "common/format/json.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADING "ctr-check state 1\n"

struct failure {
    enum finding_state state; /* a breach, or trouble */
    char *condition, *group;  /* as they are printed */
    bool is_over, is_judged;
};

static int compare_failures(const void *left, const void *right)
{
    const struct failure *a = left, *b = right;
    int order = strcmp(a->condition, b->condition);

    if (!order)
        order = strcmp(a->group, b->group);
    return order ? order : (int)a->state - (int)b->state;
}

static struct failure *find_failure(const struct state_file *state, const struct failure *key)
{
    struct failure *const *found = tfind(key, &state->index, compare_failures);

    return found ? *found : NULL;
}

static struct failure *add_failure(struct state_file *state, const struct failure *key)
{
    struct failure *failure = allocate(1, sizeof(*failure));

    *failure = (struct failure){key->state, must(strdup(key->condition)), must(strdup(key->group))};
    must(tsearch(failure, &state->index, compare_failures));
    APPEND(&state->failures, failure);
    return failure;
}

static void free_failure(void *pointer)
{
    struct failure *failure = pointer;

    free(failure->condition);
    free(failure->group);
    free(failure);
}

static _Noreturn void die_of_file(const char *path)
{
    die("--state %s: %s", path, strerror(errno));
}

/* Whoever held the lock may have put a new file in the place of the one that was waited for. */
static int open_locked(const char *path)
{
    for (;;) {
        struct stat held, named;
        int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666);

        if (fd < 0 || fstat(fd, &held))
            die_of_file(path);
        if (!S_ISREG(held.st_mode))
            die("--state %s: not a regular file", path);
        if (flock(fd, LOCK_EX))
            die_of_file(path);
        if (!stat(path, &named) && named.st_ino == held.st_ino)
            return fd;
        close(fd);
    }
}

static bool read_failure(struct state_file *state, char *line)
{
    const char *kind = strsep(&line, "\t");
    struct failure key = {FINDING_BREACH};

    key.condition = strsep(&line, "\t");
    key.group = strsep(&line, "\r\n");
    if (!strcmp(kind, "trouble"))
        key.state = FINDING_TROUBLE;
    else if (strcmp(kind, "broken") != 0)
        return false;
    if (key.group && !find_failure(state, &key))
        add_failure(state, &key);
    return key.group != NULL;
}

void state_open(struct state_file *state, const char *path)
{
    size_t capacity = 0, number = 1;
    char *line = NULL, heading[sizeof(HEADING)];

    if (is_stdout(path))
        die("--state %s: that is where the changes are printed: name a file of its own", path);
    *state = (struct state_file){path, must(fdopen(open_locked(path), "r"))};
    if (fgets(heading, sizeof(heading), state->file) && strcmp(heading, HEADING) != 0)
        die("--state %s: not a state of ctr-check's, so it is left alone: name a new file", path);
    while (getline(&line, &capacity, state->file) > 0) {
        number++;
        if (!read_failure(state, line))
            die("--state %s: line %zu is damaged: remove the file to start afresh", path, number);
    }
    if (ferror(state->file))
        die_of_file(path);
    free(line);
}

static void save(const struct state_file *state)
{
    struct file_draft draft;

    file_draft_open(&draft, state->path, 0666);
    fputs(HEADING, draft.file);
    each_item(failure, state->failures)
        if (!failure->is_over)
            fprintf(draft.file, "%s\t%s\t%s\n",
                    failure->state == FINDING_TROUBLE ? "trouble" : "broken", failure->condition,
                    failure->group);
    file_draft_commit(&draft);
}

/* What one run makes of the state. */
struct state_review {
    struct state_file *state;
    const struct judgement *judgement;
    bool json;
    struct text output, condition, group;
    const struct finding *announced; /* the latest */
};

/* The key lasts until the next is made. */
static struct failure key_of(struct state_review *review, const struct finding *finding,
                             enum finding_state state)
{
    text_clear(&review->condition);
    text_add_printable(&review->condition, finding->alert->condition.text);
    text_clear(&review->group);
    text_add(&review->group, "");
    if (finding->group)
        text_add_group(&review->group, finding->group);
    return (struct failure){state, review->condition.data, review->group.data};
}

static void announce(struct state_review *review, const struct finding *finding)
{
    bool is_told = review->announced && review->announced + 1 == finding &&
                   finding->state == FINDING_TROUBLE && repeats_trouble(review->judgement, finding);

    review->announced = finding;
    if (is_told && !review->json)
        return;
    if (review->json)
        json_add_finding(&review->output, finding);
    else
        text_add_finding(&review->output, review->judgement, finding);
    text_add_char(&review->output, '\n');
}

static void review_finding(struct state_review *review, const struct finding *finding)
{
    enum finding_state kind = finding->state == FINDING_TROUBLE ? FINDING_TROUBLE : FINDING_BREACH;
    struct failure key = key_of(review, finding, kind);
    struct failure *failure = find_failure(review->state, &key);

    if (!failure && finding->state == kind) {
        failure = add_failure(review->state, &key);
        announce(review, finding);
    } else if (failure && finding->state < FINDING_PENDING && !finding->broke_lately &&
               !finding->troubled_lately && !failure->is_over) {
        failure->is_over = true;
        announce(review, finding);
    }
    if (failure)
        failure->is_judged = true;
}

/* Ends a failure that no finding spoke of: trouble that has passed, or a group that has gone. */
static void clear_failure(struct state_review *review, struct failure *failure,
                          const struct alert *alert)
{
    struct text *output = &review->output;
    char *line =
        format_text("%s%s'%s' %s", failure->group, *failure->group ? ": " : "", failure->condition,
                    failure->state == FINDING_TROUBLE ? "can be judged again"
                                                      : "no longer applies: its series have gone");

    failure->is_over = true;
    if (review->json) {
        text_add_char(output, '{');
        json_add_text(output, "condition", alert->condition.text);
        json_add_text(output, "verdict", "cleared");
        json_add_text(output, "text", line);
        text_add(output, "}\n");
    } else {
        text_printf(output, "%s\n", line);
    }
    free(line);
}

/* Reviews the findings of one condition, and returns where the next one's begin. */
static size_t review_alert(struct state_review *review, size_t first)
{
    const struct finding *findings = review->judgement->findings.items;
    const struct alert *alert = findings[first].alert;
    bool is_blind = false, has_trouble = false;
    size_t end = first;

    for (; end < review->judgement->findings.count && findings[end].alert == alert; end++) {
        review_finding(review, &findings[end]);
        has_trouble |= findings[end].state == FINDING_TROUBLE;
        is_blind |= !findings[end].group || findings[end].troubled_lately;
    }
    each_item(failure, review->state->failures) {
        if (failure->is_judged || failure->is_over || is_blind ||
            strcmp(failure->condition, review->condition.data) != 0)
            continue;
        if (failure->state == FINDING_TROUBLE || !has_trouble)
            clear_failure(review, failure, alert);
    }
    return end;
}

void state_report(struct state_file *state, const struct judgement *judgement, bool json)
{
    struct state_review review = {state, judgement, json};

    for (size_t next = 0; next < judgement->findings.count;)
        next = review_alert(&review, next);
    if (review.output.length) {
        text_write(&review.output, stdout);
        flush_stdout();
        save(state);
    }
    fclose(state->file);
    tdestroy(state->index, free_failure);
    free(state->failures.items);
    text_release(&review.output);
    text_release(&review.condition);
    text_release(&review.group);
}
