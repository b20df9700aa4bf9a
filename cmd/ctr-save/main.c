/* ctr-save: a store that holds some or all of countd's history. */
#include "common/ask/ask.h"
#include "common/base/draft.h"
#include "common/base/message.h"
#include "common/print/report.h"
#include "common/request/options.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static struct request request = {.foreign = true, .as_store = true};

static const struct command_option options[] = {
    SPAN_OPTIONS(&request),
    FILTER_OPTIONS(&request),
    KIND_OPTION(&request),
    STORE_OPTION(&request),
    {0},
};

static bool is_in_use(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK;

    close(fd);
    return is_locked;
}

/* The last operand is the file. Returns it, and leaves the selectors. */
static const char *take_file(char **operands)
{
    size_t count = 0;

    while (operands[count])
        count++;
    if (!count)
        die("expected a file to write, or - for stdout");
    const char *path = operands[count - 1];

    operands[count - 1] = NULL;
    if (is_stdout(path) && isatty(STDOUT_FILENO))
        die("a store is not text: name a file, or redirect stdout");
    if (!is_stdout(path) && access(path, F_OK) < 0 && strpbrk(path, "*{"))
        die("'%s' looks like a selector: the file to write comes last", path);
    if (!is_stdout(path) && is_in_use(path))
        die("%s: in use by a countd; save to another file", path);
    return path;
}

/* A selector that matches nothing is only a warning if another matched. Returns the exit status. */
static int check_matches(const struct answer *answer)
{
    int status = EXIT_NO_MATCH;

    each_pointer(selector, request.filter.selectors)
        if (!ctr_snapshot_has_match(&answer->absent, selector))
            status = report_no_match(&request, answer, selector);
    if (answer->absent.series_count)
        return EXIT_SUCCESS;
    return request.filter.selectors.count ? status : report_no_match(&request, answer, NULL);
}

int main(int argc, char **argv)
{
    static const struct command command = {
        .usage = "[options] [SELECTOR...] FILE",
        .summary = "Save countd's history, or a part of it, as a store that -f can read.",
        .options = options,
        .manual = "ctr-save(1)",
    };
    static struct answer answer;
    struct file_draft draft;
    struct ctr_error error;
    char **operands = parse_options(&command, argc, argv);
    const char *path = take_file(operands);

    request_complete(&request, operands);
    request.type = REQUEST_HISTORY;
    check_savable(path);
    file_draft_open(&draft, path, 0600);
    request.store_file = draft.file;
    int result = ask(&request, &answer, &error);
    int status = result ? EXIT_TROUBLE : check_matches(&answer);

    if (status == EXIT_SUCCESS)
        file_draft_commit(&draft);
    else
        file_draft_discard(&draft);
    report_outcome(&answer, result, &error);
    return status;
}
