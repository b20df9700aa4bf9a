/* Tells what kind of thing a path is, and hands it to the reader for that kind. */
#include "common/format/input/input.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/format/input/load.h"
#include "common/format/json.h"
#include "read/find.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Binary formats, known by a magic number, come before text. */
static const struct input_format *const formats[] = {
    &jvm_format,   &dazzle_format,     &mongoc_format, &json_format,
    &ticky_format, &exposition_format, &text_format,
};

/* In a directory, a file with such a name is meant for us, whatever it turns out to hold. */
static const char *const our_names[] = {"*.json", "*.tsv", "*.prom", "*.ticky"};

struct input_job {
    const struct ctr_filter *filter;
    struct ctr_snapshot *snapshot;
    struct ctr_error *error;
    bool strict;
};

static const struct input_format *recognise(const struct input *input)
{
    for (size_t i = 0; i < LENGTH(formats); i++)
        if (formats[i]->recognise(input))
            return formats[i];
    return NULL;
}

static const char *why_unknown(const struct input *input)
{
    if (!strncmp(input->bytes, "\xff\xfe", 2) || !strncmp(input->bytes, "\xfe\xff", 2))
        return "is UTF-16; text must be saved as UTF-8";
    if (!strncmp(input->bytes, STORE_MAGIC, strlen(STORE_MAGIC)))
        return "is a store, which is read only as the one file of -f, and not from a pipe";
    if (strstr(input->bytes, "\"" SNAPSHOT_FORMAT "\""))
        return "has text before the snapshot's first {";
    if (strlen(input->bytes) < input->size)
        return "not an arena or a known format, and not text, since it has a NUL byte";
    return "not an arena, a snapshot, a known format, or text with ctr-ls's NAME, KIND and VALUE";
}

/* The end of a snapshot before a file is read, so that a failure can take back what it added. */
struct savepoint {
    const struct ctr_origin *origin;
    struct ctr_warning *warning;
    size_t loss_count;
    int64_t window;
};

static struct savepoint savepoint_of(const struct ctr_snapshot *snapshot)
{
    return (struct savepoint){snapshot->last_origin, snapshot->last_warning, snapshot->loss_count,
                              snapshot->window};
}

static void roll_back(struct ctr_snapshot *snapshot, struct savepoint savepoint)
{
    snapshot->loss_count = savepoint.loss_count;
    snapshot->window = savepoint.window;
    ctr_snapshot_retract(snapshot, savepoint.origin ? savepoint.origin->next : snapshot->origins);
    snapshot->last_warning = savepoint.warning;
    if (savepoint.warning)
        savepoint.warning->next = NULL;
    else
        snapshot->warnings = NULL;
}

/* The input's head is loaded. */
static int read_format(struct input *input, const struct input_job *job)
{
    const struct input_format *format = recognise(input);
    struct savepoint savepoint = savepoint_of(job->snapshot);

    if (!input->size)
        return ctr_fail(job->error, ENODATA, "is empty");
    if (!format)
        return ctr_fail(job->error, EMEDIUMTYPE, "%s", why_unknown(input));
    int result = input_load(input, job->error);

    job->snapshot->window = 0;
    if (!result)
        result = format->read(input, job->snapshot, job->error);
    /* Their counts are added up, and would be taken for those of one range. */
    if (!result && job->strict && savepoint.origin &&
        llabs(job->snapshot->window - savepoint.window) > savepoint.window / 10)
        result =
            ctr_fail(job->error, EINVAL, "covers another length of time than the files before it");
    if (result)
        roll_back(job->snapshot, savepoint);
    if (!job->snapshot->window)
        job->snapshot->window = savepoint.window;
    return result;
}

static int read_and_close(struct ctr_arena *arena, const struct input_job *job)
{
    int result = ctr_arena_read(arena, job->filter, job->snapshot, job->error);

    ctr_arena_close(arena);
    return result;
}

static int read_arena(const struct input *input, const struct input_job *job)
{
    struct ctr_arena *arena;
    int fd = input_as_file(input, job->error);

    if (fd < 0)
        return fd;
    int result = ctr_arena_adopt(fd, input->path, &arena, job->error);

    return result ? result : read_and_close(arena, job);
}

static int read_file(int fd, const char *path, const struct input_job *job)
{
    struct input input = {.path = path, .fd = fd};
    int result = input_load_head(&input, job->error);

    if (!result && ctr_arena_recognise(input.bytes, input.size))
        result = read_arena(&input, job);
    else if (!result)
        result = read_format(&input, job);
    input_unload(&input);
    return result;
}

static int read_named_arena(const char *path, const struct input_job *job)
{
    struct ctr_arena *arena;
    int result = ctr_arena_open(path, &arena, job->error);

    return result ? result : read_and_close(arena, job);
}

/* Opens no device or FIFO, and does not wait should one take the file's place meanwhile. */
static int read_regular(const char *path, const struct input_job *job)
{
    struct stat status;

    if (!stat(path, &status) && !S_ISREG(status.st_mode))
        return ctr_fail(job->error, EMEDIUMTYPE, "not a regular file");
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    if (fd < 0)
        return ctr_fail_system(job->error, errno);
    int result = read_file(fd, path, job);

    close(fd);
    return result;
}

static bool has_our_name(const char *name)
{
    for (size_t i = 0; i < LENGTH(our_names); i++)
        if (!fnmatch(our_names[i], name, FNM_CASEFOLD))
            return true;
    return false;
}

enum outcome { ENTRY_READ, ENTRY_PASSED_OVER, ENTRY_BAD };

static enum outcome read_entry(const char *path, const char *name, const struct input_job *job)
{
    bool ours = has_our_name(name);
    bool arena_name = !ours && ctr_is_arena_name(name);
    int result = arena_name ? read_named_arena(path, job) : read_regular(path, job);

    if (!result)
        return ENTRY_READ;
    if (ours || (arena_name && result != -ENOENT))
        return ENTRY_BAD;
    if (result == -ENOENT || result == -EMEDIUMTYPE || result == -ENODATA)
        return ENTRY_PASSED_OVER;
    /* A file that we may not open could be anything, and only a strict reading must know. */
    return result == -EACCES && !job->strict ? ENTRY_PASSED_OVER : ENTRY_BAD;
}

/* Hidden files and editors' backups would count a snapshot twice. */
static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && entry->d_name[strlen(entry->d_name) - 1] != '~';
}

static int read_entries(const char *directory, struct dirent **entries, int count,
                        const struct input_job *job)
{
    const char *separator = directory[strlen(directory) - 1] == '/' ? "" : "/";
    struct ctr_error cause, first_failure;
    struct input_job each = {job->filter, job->snapshot, &cause, job->strict};
    size_t outcomes[ENTRY_BAD + 1] = {0};

    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        char *path = format_text("%s%s%s", directory, separator, name);
        enum outcome outcome = read_entry(path, name, &each);

        if (outcome == ENTRY_BAD && !job->strict)
            must_succeed(ctr_snapshot_add_loss(
                job->snapshot,
                &(struct ctr_loss){CTR_LOSS_UNREADABLE, .arena = path, .detail = cause.text}));
        if (outcome == ENTRY_BAD && !outcomes[ENTRY_BAD])
            ctr_error_format(&first_failure, "%s: %s", name, cause.text);
        free(path);
        if (outcome == ENTRY_BAD && job->strict)
            return ctr_fail(job->error, EINVAL, "%s", first_failure.text);
        outcomes[outcome]++;
    }
    if (outcomes[ENTRY_BAD] && !outcomes[ENTRY_READ])
        return ctr_fail(job->error, EINVAL, "holds nothing that could be read: %s",
                        first_failure.text);
    return 0;
}

static int read_directory(const char *path, const struct input_job *job)
{
    struct savepoint savepoint = savepoint_of(job->snapshot);
    struct dirent **entries;
    int count = scandir(path, &entries, is_visible, versionsort);

    if (count < 0)
        return ctr_fail_system(job->error, errno);
    int result = read_entries(path, entries, count, job);

    if (result)
        roll_back(job->snapshot, savepoint);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    return result;
}

int input_read(const char *path, const struct ctr_filter *filter, bool strict,
               struct ctr_snapshot *snapshot, struct ctr_error *error)
{
    struct input_job job = {filter, snapshot, error, strict};
    struct stat status;
    int fd = input_open(path, error);

    if (fd < 0)
        return fd;
    bool is_directory = !fstat(fd, &status) && S_ISDIR(status.st_mode);
    int result = is_directory ? read_directory(path, &job) : read_file(fd, path, &job);

    close(fd);
    return result;
}
