/*
 * Writes the store of a countd that has sampled, each second, what a script on stdin describes.
 * Usage: play-history STORE. Each line starts with its time, in seconds since 1970:
 *
 *     TIME PROCESS add SERIES AMOUNT        a counter
 *     TIME PROCESS level SERIES LEVEL       a gauge
 *     TIME PROCESS set SERIES NUMBER        a value
 *     TIME PROCESS spans SERIES MS COUNT    so many spans of a timer start and end
 *     TIME PROCESS open SERIES COUNT        so many start, and do not end
 *     TIME PROCESS mark WORD                half a second before that time
 *     TIME PROCESS exit | die
 *     TIME countd stop | start
 *
 * A PROCESS is a program's name, with an optional #NUMBER, and starts at its first line. The last
 * sample is at the last line's time, and every process exits after it.
 */
#include "simulation.h"

#include "format/buckets.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STORE_SIZE (64 << 20)
#define MOST_WORDS 6

struct played_series {
    char *text;
    struct series *series;
    struct ctr_reading reading;
    struct ctr_distribution spans;
    int64_t counts[CTR_BUCKETS];
};

struct played_process {
    char *name;
    struct claim *claim;
    LIST(struct played_series *) series;
};

static struct simulated_countd simulation;
static LIST(struct played_process) processes;
static bool is_stopped, has_gap;

static struct played_process *find_process(const char *name)
{
    each_pointer(process, processes)
        if (!strcmp(process->name, name))
            return process;
    char *program = must(strndup(name, strcspn(name, "#")));
    char *arena = format_text("ctr.%s.%ju.played", program, (uintmax_t)simulation.files + 1);
    struct claim *claim = simulation_start(&simulation, geteuid(), program, arena, false);

    instance_catch_up(claim->instance);
    APPEND(&processes, (struct played_process){must(strdup(name)), claim});
    free(program);
    free(arena);
    return &processes.items[processes.count - 1];
}

static void end_process(struct played_process *process, enum ctr_state state)
{
    claim_settle(process->claim, state);
    each_item(series, process->series) {
        free(series->text);
        free(series);
    }
    free(process->series.items);
    free(process->name);
    processes.count--;
    *process = processes.items[processes.count];
}

static struct played_series *find_series(struct played_process *process, const char *text,
                                         struct ctr_series definition)
{
    each_item(played, process->series)
        if (!strcmp(played->text, text))
            return played;
    struct played_series *played = allocate(1, sizeof(*played));
    struct ctr_pool pool = {0};
    struct ctr_selector selector;
    struct ctr_error error;

    if (ctr_selector_parse(&pool, text, &selector, &error))
        errx(2, "%s: %s", text, error.text);
    definition.name = selector.glob;
    definition.labels = must((void *)ctr_labels_copy(&pool, selector.labels));
    played->text = must(strdup(text));
    played->series = share_open(process->claim->instance, &definition);
    played->spans.last = CTR_UNKNOWN;
    played->spans.preempted = CTR_UNKNOWN;
    APPEND(&process->series, played);
    ctr_pool_release(&pool);
    return played;
}

static void end_spans(struct played_series *played, int64_t duration, int64_t count)
{
    struct ctr_distribution *spans = &played->spans;

    if (!played->reading.value || duration < spans->min)
        spans->min = duration;
    if (duration > spans->max)
        spans->max = duration;
    spans->sum += (ctr_value)duration * count;
    played->counts[ctr_bucket_of(duration)] += count;
    played->reading.value += count;
}

static void update_timer(struct played_process *process, struct played_series *played)
{
    struct ctr_bucket buckets[CTR_BUCKETS];
    struct ctr_distribution spans = played->spans;

    spans.buckets = buckets;
    for (unsigned i = 0; i < CTR_BUCKETS; i++)
        if (played->counts[i])
            buckets[spans.bucket_count++] = (struct ctr_bucket){i, played->counts[i]};
    share_update(process->claim->instance, played->series,
                 &(struct ctr_reading){played->reading.value, &spans});
}

/* The words are a verb, a series and its numbers. */
static void update(struct played_process *process, char **words)
{
    struct ctr_series definition = {.category = "", .title = "", .help = ""};
    struct ctr_level level = {.set_at = simulation.sampler.read_at.wall};
    int64_t number = strtoll(words[2], NULL, 10);

    definition.is_value = !strcmp(words[0], "set");
    definition.kind = CTR_KIND_TIMER;
    if (!strcmp(words[0], "add"))
        definition.kind = CTR_KIND_COUNTER;
    else if (definition.is_value || !strcmp(words[0], "level"))
        definition.kind = CTR_KIND_GAUGE;
    struct played_series *played = find_series(process, words[1], definition);
    struct ctr_reading reading = {number};

    if (definition.kind == CTR_KIND_TIMER) {
        if (!strcmp(words[0], "open"))
            played->spans.open += number;
        else
            end_spans(played, number * MILLISECOND, strtoll(words[3], NULL, 10));
        update_timer(process, played);
        return;
    }
    if (definition.is_value) {
        reading = (struct ctr_reading){(ctr_value)number * CTR_BILLION, .level = &level};
    } else if (definition.kind == CTR_KIND_COUNTER) {
        played->reading.value += number;
        reading = played->reading;
    }
    share_update(process->claim->instance, played->series, &reading);
}

static void end_second(void)
{
    if (!is_stopped)
        simulation_sample(&simulation, has_gap);
    has_gap = is_stopped;
    if (simulation.sampler.read_at.wall % HOUR == 0)
        store_commit(&simulation.sampler.ledger.store);
    simulation_wait(&simulation, SECOND);
}

static void play_line(char *line, const char *store)
{
    char *words[MOST_WORDS];

    for (size_t i = 0; i < MOST_WORDS; i++)
        words[i] = strsep(&line, " \n");
    int64_t time = strtoll(words[0], NULL, 10) * SECOND;

    if (!simulation.sampler.read_at.wall) {
        simulation.sampler.read_at = (struct moment){.clock = SECOND, .wall = time};
        simulation_open(&simulation, store, STORE_SIZE);
    }
    if (time < simulation.sampler.read_at.wall)
        errx(2, "%s is out of order", words[0]);
    while (simulation.sampler.read_at.wall < time)
        end_second();
    if (!strcmp(words[1], "countd"))
        is_stopped = !strcmp(words[2], "stop");
    else if (!strcmp(words[2], "mark"))
        instance_add_mark(find_process(words[1])->claim->instance,
                          &(struct ctr_mark_entry){.text = words[3], .time = time - SECOND / 2});
    else if (!strcmp(words[2], "exit"))
        end_process(find_process(words[1]), CTR_STATE_EXITED);
    else if (!strcmp(words[2], "die"))
        end_process(find_process(words[1]), CTR_STATE_DEAD);
    else
        update(find_process(words[1]), words + 2);
}

int main(int argc, char **argv)
{
    char line[1024];

    if (argc != 2)
        errx(2, "usage: play-history STORE <SCRIPT");
    while (fgets(line, sizeof(line), stdin))
        play_line(line, argv[1]);
    end_second();
    while (processes.count)
        end_process(processes.items, CTR_STATE_EXITED);
    simulation_close(&simulation, true);
    return 0;
}
