/*
 * Holds countd's store against a plain model: processes and series come and go, the ring wraps,
 * samples are missed, and countd is killed and restarted with other sizes.
 */
#include "unit.h"

#include "common/base/list.h"
#include "common/base/memory.h"
#include "query/report.h"
#include "store/program.h"
#include "store/store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PROGRAMS = 4, PROCESSES = 6, SERIES = 48, SAMPLES = 2500, SIZES = 5 };

static const int64_t sizes[SIZES] = {0, 7, 1000, 123456789, INT64_MAX}; /* what is observed */
static const char *const program_names[PROGRAMS] = {"0", "1", "2", "3"};
static const char *const no_labels[] = {NULL};

/* A counter's or a gauge's value, or how often a histogram observed each size. */
typedef ctr_value numbers[SIZES];

struct process {
    struct lane *lane; /* NULL if there is none */
    uint64_t file;
    unsigned program, defined;
    numbers series[SERIES];
};

struct totals {
    numbers series[PROGRAMS][SERIES];
    struct moment moment;
};

static struct world {
    uint64_t seed, files;
    char path[64];
    struct store store;
    struct process processes[PROCESSES];
    struct totals ended, *samples;
    int64_t newest;
} world;

static unsigned below(unsigned limit)
{
    return next_random(&world.seed) % limit;
}

static enum ctr_kind kind_of(unsigned series)
{
    return series % 6 == 1   ? CTR_KIND_GAUGE
           : series % 6 == 2 ? CTR_KIND_HISTOGRAM
                             : CTR_KIND_COUNTER;
}

static struct account *account_of(const struct process *process)
{
    return ledger_account(&world.store.ledger, process->program % 2);
}

static void set_histogram(struct track *track, const numbers counts)
{
    struct ctr_bucket buckets[SIZES];
    struct ctr_distribution distribution = {.buckets = buckets};

    for (size_t i = 0; i < SIZES; i++) {
        if (!counts[i])
            continue;
        if (!distribution.bucket_count)
            distribution.min = sizes[i];
        distribution.max = sizes[i];
        distribution.sum += counts[i] * (sizes[i] % 1000003);
        buckets[distribution.bucket_count++] =
            (struct ctr_bucket){ctr_bucket_of(sizes[i]), counts[i]};
    }
    track_set_distribution(track, &distribution);
}

static void read_process(const struct process *process)
{
    for (unsigned i = 0; i < process->defined; i++) {
        char name[16];
        struct ctr_series definition = {.name = name, .labels = no_labels, .kind = kind_of(i)};

        definition.category = definition.title = definition.help = "";
        snprintf(name, sizeof(name), "%u", i);
        if (definition.kind == CTR_KIND_HISTOGRAM)
            set_histogram(lane_bind(process->lane, &definition), process->series[i]);
        else
            track_set_value(lane_bind(process->lane, &definition), process->series[i][0]);
    }
}

static void add_process(struct totals *totals, const struct process *process, bool gauges)
{
    for (unsigned i = 0; i < process->defined; i++)
        for (size_t j = 0; j < SIZES && (gauges || kind_of(i) != CTR_KIND_GAUGE); j++)
            totals->series[process->program][i][j] += process->series[i][j];
}

static struct totals totals_now(void)
{
    struct totals totals = world.ended;

    for (size_t i = 0; i < PROCESSES; i++)
        if (world.processes[i].lane)
            add_process(&totals, &world.processes[i], true);
    return totals;
}

static void work(struct process *process)
{
    if (process->defined < SERIES && below(4) == 0)
        process->defined += 1 + below(SERIES - process->defined);
    for (unsigned i = 0; i < process->defined; i++) {
        if (below(3))
            continue;
        if (kind_of(i) == CTR_KIND_HISTOGRAM)
            process->series[i][below(SIZES)] += below(5);
        else if (kind_of(i) == CTR_KIND_GAUGE)
            process->series[i][0] = (int64_t)next_random(&world.seed) >> (4 + below(60));
        else
            process->series[i][0] += below(9) ? below(100) : next_random(&world.seed) >> 20;
    }
}

/* One in eight is older than history, and so has always had what it comes with. */
static void start_process(struct process *process)
{
    *process = (struct process){.file = ++world.files, .program = below(PROGRAMS)};
    struct program_key key = {program_names[process->program], "libcounter"};
    struct occupant occupant = {process->file, 1, 1, "arena"};

    process->lane = program_occupy(account_program(account_of(process), &key), &occupant);
    account_claim(account_of(process), &occupant, process->lane);
    process->lane->inheriting = below(8) == 0;
    work(process);
    read_process(process);
    if (process->lane->inheriting) {
        process->lane->since = 0;
        for (int64_t sample = 1; sample <= world.newest; sample++)
            add_process(&world.samples[sample], process, false);
    }
    process->lane->inheriting = false;
}

static void end_process(struct process *process)
{
    claim_settle(account_find_claim(account_of(process), process->file), CTR_STATE_EXITED);
    add_process(&world.ended, process, false);
    process->lane = NULL;
}

static void commit(void)
{
    struct ctr_error error;

    if (store_commit(&world.store, &error) < 0)
        ck_abort_msg("%s", error.text);
}

static void open_store(void)
{
    struct ctr_error error;

    if (store_open(&world.store, world.path, MIN_RING_SIZE << below(3), &error))
        ck_abort_msg("%s", error.text);
}

/* What was read after the last commit is lost with countd, and must be read again. */
static void restart(void)
{
    commit();
    for (struct process *each = world.processes; each < world.processes + PROCESSES; each++) {
        if (each->lane) {
            work(each);
            read_process(each);
        }
    }
    store_close(&world.store);
    open_store();
    for (struct process *each = world.processes; each < world.processes + PROCESSES; each++) {
        if (each->lane) {
            each->lane = account_find_claim(account_of(each), each->file)->lane;
            read_process(each);
        }
    }
}

static void step(void)
{
    for (struct process *each = world.processes; each < world.processes + PROCESSES; each++) {
        if (!each->lane && below(10) == 0)
            start_process(each);
        if (!each->lane)
            continue;
        work(each);
        read_process(each);
        if (below(25) == 0)
            end_process(each);
    }
}

static void take_sample(void)
{
    struct moment moment = {.gap = below(50) == 0, .wall = below(1000000)};

    moment.clock = world.samples[world.newest].moment.clock + (moment.gap ? 60000 : 1000);
    world.samples[++world.newest] = totals_now();
    world.samples[world.newest].moment = moment;
    ledger_record(&world.store.ledger, moment);
}

static struct totals totals_of(struct ctr_snapshot *snapshot)
{
    struct totals totals = {0};

    ctr_each_series(series, snapshot) {
        const struct ctr_distribution *distribution = series->reading.distribution;
        ctr_value *counts =
            totals.series[series->origin->program[0] - '0'][strtol(series->name, NULL, 10)];
        ctr_value sum = 0;

        counts[0] += distribution ? 0 : series->reading.value;
        for (size_t i = 0, size = 0; distribution && i < distribution->bucket_count; i++) {
            while (size < SIZES - 1 && ctr_bucket_of(sizes[size]) != distribution->buckets[i].index)
                size++;
            counts[size] += distribution->buckets[i].count;
            sum += distribution->buckets[i].count * (sizes[size] % 1000003);
        }
        if (distribution && distribution->sum != sum)
            ck_abort_msg("the sum of histogram %s is not that of its buckets", series->name);
    }
    ctr_snapshot_release(snapshot);
    return totals;
}

static void expect(struct ctr_snapshot *snapshot, const struct totals *expected, const char *what)
{
    struct totals actual = totals_of(snapshot);

    ck_assert_msg(memcmp(actual.series, expected->series, sizeof(actual.series)) == 0,
                  "wrong %s after sample %lld", what, (long long)world.newest);
}

static void check_past(struct view *view, int64_t sample)
{
    const struct totals *then = &world.samples[sample];
    struct moment moment = timeline_moment(&world.store.ledger.timeline, sample);
    struct totals increases = totals_now();
    struct ctr_snapshot snapshot = {0};

    ck_assert(moment.clock == then->moment.clock && moment.wall == then->moment.wall &&
              moment.gap == then->moment.gap);
    view_move(view, sample);
    report_totals(view, 0, &snapshot);
    expect(&snapshot, then, "past totals");
    for (size_t program = 0; program < PROGRAMS; program++)
        for (unsigned i = 0; i < SERIES; i++)
            for (size_t j = 0; j < SIZES && kind_of(i) != CTR_KIND_GAUGE; j++)
                increases.series[program][i][j] -= then->series[program][i][j];
    report_window(view, &snapshot);
    expect(&snapshot, &increases, "window");
}

/* Returns the oldest sample. */
static int64_t check(void)
{
    struct query everything = {0};
    struct ctr_snapshot snapshot = {0};
    struct totals now = totals_now();
    struct view view;

    view_open(&view, &world.store.ledger, &everything);
    report_totals(&view, 0, &snapshot);
    expect(&snapshot, &now, "totals");
    int64_t oldest = view_oldest(&view);

    ck_assert(oldest == 1 || world.newest - oldest > 50);
    check_past(&view, oldest + below(world.newest - oldest + 1));
    check_past(&view, world.newest);
    check_past(&view, oldest);
    view_close(&view);
    return oldest;
}

static void begin(uint64_t seed)
{
    world = (struct world){.seed = seed, .path = "/dev/shm/store-test.XXXXXX"};
    world.samples = allocate(SAMPLES + 1, sizeof(*world.samples));
    ck_assert_int_eq(close(mkstemp(world.path)), 0);
    open_store();
}

static void end(void)
{
    store_close(&world.store);
    unlink(world.path);
    free(world.samples);
}

START_TEST(totals_windows_and_history_match_a_plain_model)
{
    begin(_i);
    while (world.newest < SAMPLES) {
        step();
        if (!world.newest || below(3))
            take_sample();
        if (below(8))
            commit();
        if (below(60) == 0)
            restart();
        if (below(40) == 0)
            check();
    }
    ck_assert_int_gt(check(), 1);
    end();
}
END_TEST

START_TEST(past_its_limit_a_user_loses_the_programs_that_ended_longest_ago)
{
    begin(0);
    struct account *account = ledger_account(&world.store.ledger, 7);
    struct ctr_series definition = {.name = "a.b", .labels = no_labels, .kind = CTR_KIND_COUNTER};

    definition.category = definition.title = definition.help = "";
    for (int i = 0; i <= MAX_PROGRAMS; i++) {
        char *name = format_text("%d", i);
        struct program *program = account_program(account, &(struct program_key){name, ""});
        struct lane *lane = program_occupy(program, &(struct occupant){i, 1, 1, name});

        track_set_value(lane_bind(lane, &definition), i + 1);
        if (i > 0)
            lane_vacate(lane, CTR_STATE_EXITED);
        ledger_record(&world.store.ledger, (struct moment){.clock = i});
        free(name);
    }
    size_t forgotten = account_make_room(account);

    commit();
    store_close(&world.store);
    open_store();
    account = ledger_account(&world.store.ledger, 7);
    ck_assert_uint_gt(forgotten, 0);
    ck_assert_uint_eq(account->programs.count, MAX_PROGRAMS + 1 - forgotten);
    ck_assert_uint_eq(account->cells.spares.count, forgotten);
    each_item(program, account->programs) {
        size_t number = strtoul(program->key.name, NULL, 10);

        ck_assert(number == 0 || number > forgotten);
    }
    end();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, totals_windows_and_history_match_a_plain_model, 1, 5);
    tcase_add_test(tests, past_its_limit_a_user_loses_the_programs_that_ended_longest_ago);
}
