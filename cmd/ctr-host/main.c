/* ctr-host: publishes the machine's own numbers, as the program "host". */
#include "common/base/clock.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/options.h"
#include "ctr-host/host.h"

#include <stdio.h>
#include <stdlib.h>

/* A round takes milliseconds, but a machine that is short of memory may hold it up. */
#define TIMEOUT (10 * SECOND)

static int64_t interval = SECOND;

static const struct command_option options[] = {
    {'i', "interval", "DURATION", "read this often (default 1s)", take_duration, &interval},
    {0},
};

static const struct command command = {
    .usage = "[OPTION...]",
    .summary = "Publish the machine's CPU, memory, disks, network and processes.",
    .options = options,
    .manual = "ctr-host(1)",
};

/* The kernel's counts start again with each boot, and this tells one from the next. */
static char boot[64];

static void read_boot(void)
{
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");

    if (!file)
        return;
    if (!fgets(boot, sizeof(boot), file))
        *boot = '\0';
    fclose(file);
}

static void open_relay(struct host_view *view)
{
    if (!view->relay)
        view->relay =
            relay_open((struct relay_settings){"host", boot, view->is_public, interval, TIMEOUT});
}

/* The draft has the reading. */
static struct ctr_series *add_series(struct host_view *view, const struct host_family *family,
                                     const char *label, struct ctr_series draft)
{
    const char *labels[] = {family->key, label, NULL};

    open_relay(view);
    if (!view->reading.origins)
        must(ctr_snapshot_add_origin(&view->reading, &(struct ctr_origin){0}));
    draft.origin = view->reading.origins;
    draft.name = family->name;
    draft.labels = labels;
    draft.help = family->help;
    draft.kind = family->kind;
    return must(ctr_snapshot_add_series(&view->reading, &draft));
}

void host_add(struct host_view *view, const struct host_family *family, const char *label,
              ctr_value number)
{
    add_series(view, family, label, (struct ctr_series){{number}});
}

void host_add_value(struct host_view *view, const struct host_family *family, const char *label,
                    ctr_value billionths)
{
    struct ctr_level level = {.set_at = wall_clock()};

    add_series(view, family, label,
               (struct ctr_series){{billionths, .level = &level}, .is_value = true});
}

void host_add_increase(struct host_view *view, const struct host_family *family, const char *label,
                       ctr_value increase)
{
    struct ctr_series *series = add_series(view, family, label, (struct ctr_series){{increase}});

    series->reading.value += relay_last_count(view->relay, series);
}

static void publish_view(struct host_view *view)
{
    if (view->relay)
        relay_publish(view->relay, &view->reading, true);
}

int main(int argc, char **argv)
{
    char **operands = parse_options(&command, argc, argv);
    struct host_view public = {.is_public = true}, private = {0};

    if (*operands)
        die("'%s': no operand is expected; try --help", *operands);
    int stop = rounds_begin();

    read_boot();
    open_relay(&public);
    do {
        bool hides_processes = ask_filesystems();

        read_kernel(&public);
        read_processes(hides_processes ? &private : &public);
        read_filesystems(&public, &private);
        publish_view(&private);
        publish_view(&public);
    } while (rounds_wait(stop, interval));
    relay_close(private.relay);
    relay_close(public.relay);
    return EXIT_SUCCESS;
}
