/* The public reader: a handle around some open arenas and a snapshot of them. */
#include "read/find.h"
#include "snapshot/merge.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>

struct ctr_reader {
    struct ctr_arena **arenas;
    size_t count, capacity;
    int failure;        /* the first, among the arenas that could not be opened */
    bool is_of_present; /* it was opened on $CTR_DIR, and not on a path or a process */
    struct ctr_snapshot snapshot;
};

static int append_arena(struct ctr_reader *reader, struct ctr_arena *arena)
{
    struct ctr_arena **arenas =
        ctr_grow(reader->arenas, reader->count, &reader->capacity, sizeof *arenas);

    if (!arenas)
        return -ENOMEM;
    reader->arenas = arenas;
    arenas[reader->count++] = arena;
    return 0;
}

static void keep_arena(void *context, const char *path, struct ctr_arena *arena,
                       const struct ctr_error *error)
{
    struct ctr_reader *reader = context;
    int failure = arena ? append_arena(reader, arena) : -errno;

    (void)path, (void)error;
    if (failure)
        ctr_arena_close(arena);
    if (!reader->failure)
        reader->failure = failure;
}

static int find_at_path(struct ctr_reader *reader, const char *path)
{
    struct ctr_error error;
    struct ctr_arena *arena;
    struct stat status;

    if (!path || (!stat(path, &status) && S_ISDIR(status.st_mode)))
        return ctr_find_in_directory(path ? path : ctr_directory(), keep_arena, reader, &error);
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    int result = fd < 0 ? -errno : ctr_arena_adopt(fd, path, &arena, &error);

    if (fd >= 0 && !result)
        keep_arena(reader, path, arena, NULL);
    return result;
}

/* Bad arenas are passed over, so long as one is good. */
static int finish_opening(struct ctr_reader *made, int result, struct ctr_reader **reader)
{
    if (!result) {
        int failure = ctr_reader_refresh(made);

        if (!failure)
            failure = made->failure;
        if (!made->snapshot.origins)
            result = failure ? failure : -ENOENT;
    }
    if (result)
        ctr_reader_close(made);
    *reader = result ? NULL : made;
    return result;
}

int ctr_reader_open(const char *path, struct ctr_reader **reader)
{
    struct ctr_reader *made = calloc(1, sizeof *made);

    if (made)
        made->is_of_present = !path;
    return finish_opening(made, made ? find_at_path(made, path) : -ENOMEM, reader);
}

int ctr_reader_open_pid(pid_t pid, struct ctr_reader **reader)
{
    struct ctr_reader *made = calloc(1, sizeof *made);
    struct ctr_error error;
    int result = made ? ctr_find_by_pid(pid, ctr_directory(), keep_arena, made, &error) : -ENOMEM;

    return finish_opening(made, result, reader);
}

int ctr_reader_refresh(struct ctr_reader *reader)
{
    struct ctr_error error;
    int failure = 0;

    ctr_snapshot_release(&reader->snapshot);
    for (size_t i = 0; i < reader->count; i++) {
        int result = ctr_arena_read(reader->arenas[i], NULL, &reader->snapshot, &error);

        if (!failure)
            failure = result;
    }
    ctr_snapshot_sort(&reader->snapshot);
    return failure;
}

void ctr_reader_close(struct ctr_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->count; i++)
        ctr_arena_close(reader->arenas[i]);
    ctr_snapshot_release(&reader->snapshot);
    free(reader->arenas);
    free(reader);
}

const struct ctr_series *ctr_reader_series(const struct ctr_reader *reader, size_t index)
{
    return index < reader->snapshot.series_count ? &reader->snapshot.series[index] : NULL;
}

/* A number that was asked for, before it is made the caller's type. */
struct reader_result {
    ctr_value number;
    bool in_billionths;
};

static int get_statistic(struct ctr_statistic statistic, const struct ctr_series *series,
                         struct reader_result *result)
{
    result->in_billionths = series->is_value;
    return ctr_statistic_get(statistic, &series->reading, &result->number) ? 0 : -ENODATA;
}

static bool is_ended_gauge(const struct ctr_series *series)
{
    return series->kind == CTR_KIND_GAUGE && !series->is_value &&
           series->origin->state != CTR_STATE_LIVE;
}

/* A gauge ends with its process. Its last level is only for one who looks into what has ended. */
static int add_up(const struct ctr_reader *reader, const struct ctr_selector *selector,
                  struct ctr_pool *pool, struct ctr_series *total)
{
    struct ctr_series ended = {0};
    struct ctr_error error;

    *total = ended;
    ctr_each_series(series, &reader->snapshot) {
        if (!ctr_selector_matches(selector, series))
            continue;
        int failure =
            ctr_total_add(pool, is_ended_gauge(series) ? &ended : total, series, false, &error);

        if (failure)
            return failure;
    }
    if (!total->name && !reader->is_of_present)
        *total = ended;
    return total->name ? 0 : -ENOENT;
}

static int get_total(const struct ctr_reader *reader, const char *selector,
                     struct reader_result *result)
{
    struct ctr_pool pool = {0};
    struct ctr_selector parsed;
    struct ctr_series total;
    struct ctr_error error;
    int failure = ctr_selector_parse(&pool, selector, &parsed, &error);

    if (!failure)
        failure = add_up(reader, &parsed, &pool, &total);
    if (!failure)
        failure = get_statistic(parsed.statistic, &total, result);
    ctr_pool_release(&pool);
    return failure;
}

static int get_of_series(const struct ctr_series *series, const char *statistic,
                         struct reader_result *result)
{
    struct ctr_statistic parsed = {CTR_STAT_VALUE};
    struct ctr_error error;

    if (statistic && ctr_statistic_parse(statistic, &parsed, &error))
        return -EINVAL;
    if (!ctr_statistic_applies(parsed, series->kind))
        return -ENOENT;
    return get_statistic(parsed, series, result);
}

static int to_integer(const struct reader_result *result, int64_t *value)
{
    ctr_value whole = result->in_billionths ? result->number / CTR_BILLION : result->number;

    if (whole != (int64_t)whole)
        return -ERANGE;
    *value = (int64_t)whole;
    return 0;
}

static int to_real(const struct reader_result *result, double *value)
{
    long double number = result->number;

    *value = (double)(result->in_billionths ? number / CTR_BILLION : number);
    return 0;
}

int ctr_reader_get(const struct ctr_reader *reader, const char *selector, int64_t *value)
{
    struct reader_result result;
    int failure = get_total(reader, selector, &result);

    return failure ? failure : to_integer(&result, value);
}

int ctr_reader_get_real(const struct ctr_reader *reader, const char *selector, double *value)
{
    struct reader_result result;
    int failure = get_total(reader, selector, &result);

    return failure ? failure : to_real(&result, value);
}

int ctr_series_get(const struct ctr_series *series, const char *statistic, int64_t *value)
{
    struct reader_result result;
    int failure = get_of_series(series, statistic, &result);

    return failure ? failure : to_integer(&result, value);
}

int ctr_series_get_real(const struct ctr_series *series, const char *statistic, double *value)
{
    struct reader_result result;
    int failure = get_of_series(series, statistic, &result);

    return failure ? failure : to_real(&result, value);
}

int64_t ctr_series_set_at(const struct ctr_series *series)
{
    return series->is_value ? series->reading.level->set_at : 0;
}

const char *ctr_series_name(const struct ctr_series *series)
{
    return series->name;
}

const char *ctr_series_help(const struct ctr_series *series)
{
    return series->help;
}

const char *ctr_series_program(const struct ctr_series *series)
{
    return series->origin->program;
}

pid_t ctr_series_pid(const struct ctr_series *series)
{
    return (pid_t)series->origin->pid;
}

enum ctr_kind ctr_series_kind(const struct ctr_series *series)
{
    return series->kind;
}

enum ctr_state ctr_series_state(const struct ctr_series *series)
{
    return series->origin->state;
}

const char *const *ctr_series_labels(const struct ctr_series *series)
{
    return series->labels;
}
