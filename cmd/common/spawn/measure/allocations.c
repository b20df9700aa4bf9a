/* Finds the preloaded library, and turns what it reports into warnings. */
#include "common/spawn/measure/allocations.h"

#include "common/base/list.h"
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/spawn/measure/work.h"
#include "heap/obstacle.h"
#include "profile/label.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* What the loader splits LD_PRELOAD at. It has no way to escape them. */
#define PRELOAD_SEPARATORS " :"

/*
 * Where the library is installed: as a whole path, and relative to the commands. make writes
 * installed.c, which defines these.
 */
extern const char installed_libraries[], installed_libraries_from_commands[];

/* Each follows "allocations of PROGRAM are ". */
static const char *const explanations[CTR_OBSTACLES] = {
    [CTR_OBSTACLE_STATIC] = "not counted: it is linked statically",
    [CTR_OBSTACLE_PRIVILEGED] = "not counted: it is set-uid, set-gid or has file capabilities",
    [CTR_OBSTACLE_FOREIGN] = "not counted: it is for another architecture or C library",
    [CTR_OBSTACLE_ALLOCATOR] = "not all counted: it has its own allocator",
    [CTR_OBSTACLE_ENVIRONMENT] = "not counted: it was run without our LD_PRELOAD or CTR_DIR",
    [CTR_OBSTACLE_PLUGIN] = "not all counted: it opened a plug-in by RTLD_DEEPBIND or dlmopen",
    [CTR_OBSTACLE_MEMORY] = "not all counted: it left no memory in which to keep track of them",
};

/* The library's real path, to free(), if it is in this directory; or else NULL. */
static char *library_in(const char *base, const char *directory)
{
    char *path = format_text("%s/%s/%s", base, directory, CTR_HEAP_LIBRARY);
    char *real = realpath(path, NULL);

    free(path);
    return real;
}

/*
 * Looks by this executable first, so that a build that is not installed, or an installation that
 * has been moved, uses its own library.
 */
static char *find_library(void)
{
    char *here = realpath("/proc/self/exe", NULL);
    char *library = NULL;

    if (here) {
        *strrchr(here, '/') = '\0';
        library = library_in(here, ".libs");
        if (!library)
            library = library_in(here, installed_libraries_from_commands);
        free(here);
    }
    if (!library)
        library = library_in("", installed_libraries);
    return library;
}

char *allocations_preload(void)
{
    char *library = find_library();
    const char *users_own = getenv("LD_PRELOAD");

    if (!library)
        die("--allocations: %s is not in %s; it is built only with shared libraries",
            CTR_HEAP_LIBRARY, installed_libraries);
    if (strpbrk(library, PRELOAD_SEPARATORS))
        die("--allocations: cannot preload %s: its path has a space or a colon", library);
    if (!users_own || !*users_own)
        return library;
    /* Ours goes first, so that it sees what is asked of an allocator among the user's. */
    char *both = format_text("%s:%s", library, users_own);

    free(library);
    return both;
}

/* The cause follows "allocations of PROGRAM are". */
static void add_uncounted(struct ctr_snapshot *run, const char *program, const char *cause)
{
    char *detail = format_text("allocations of %s are %s", program, cause);
    struct ctr_loss loss = {CTR_LOSS_UNMEASURED, .name = "heap.*", .detail = detail};

    must_succeed(ctr_snapshot_add_loss(run, &loss));
    free(detail);
}

/* Returns false if the series is not one of the library's reports. */
static bool warn_of_report(struct ctr_snapshot *run, const struct ctr_series *series)
{
    const char *command = ctr_label_value(series->labels, "command");
    const char *reason = ctr_label_value(series->labels, "reason");

    if (strcmp(series->name, "heap.uncounted") != 0 || !command || !reason)
        return false;
    for (enum ctr_obstacle each = CTR_OBSTACLE_NONE + 1; each < CTR_OBSTACLES; each++)
        if (strcmp(reason, ctr_obstacle_name(each)) == 0) {
            add_uncounted(run, command, explanations[each]);
            return true;
        }
    return false;
}

/* Returns whether there was any to warn of. */
static bool warn_of_obstacles(struct ctr_snapshot *run, const char *program)
{
    char path[PATH_MAX];
    enum ctr_obstacle first = CTR_OBSTACLE_NONE;

    if (ctr_find_program(program, path))
        first = ctr_obstacle_in_file(path);
    if (first)
        add_uncounted(run, basename(path), explanations[first]);
    bool warned = first != CTR_OBSTACLE_NONE;

    ctr_each_series(each, run)
        if (warn_of_report(run, each)) {
            each->origin = NULL;
            warned = true;
        }
    return warned;
}

/* Whether it is one of the series that the library gives every program from its start. */
static bool is_starting_series(const struct ctr_series *series)
{
    const char *function = ctr_label_value(series->labels, "function");

    return starts_with(series->name, "heap.") &&
           (!function || strcmp(function, CTR_LIBC_LABEL) == 0);
}

void keep_highest_peaks(struct ctr_snapshot *run)
{
    LIST(struct ctr_series *) highest = {0}; /* one for each program */

    ctr_each_series(series, run) {
        size_t i = 0;

        if (strcmp(series->name, "heap.peak_bytes") != 0)
            continue;
        while (i < highest.count &&
               strcmp(highest.items[i]->origin->program, series->origin->program) != 0)
            i++;
        if (i == highest.count) {
            APPEND(&highest, series);
            continue;
        }
        if (series->reading.value > highest.items[i]->reading.value)
            highest.items[i]->reading.value = series->reading.value;
        series->reading.value = 0;
    }
    free(highest.items);
}

/* Its labels are function, and perhaps caller. */
static void relabel(struct ctr_pool *pool, struct ctr_series *series)
{
    char values[2][CTR_LABEL_SIZE];
    const char *labels[2 * LENGTH(values) + 1] = {NULL};

    for (size_t i = 0; i < LENGTH(values) && series->labels[2 * i]; i++) {
        label_function(values[i], series->labels[2 * i + 1], NULL);
        labels[2 * i] = series->labels[2 * i];
        labels[2 * i + 1] = values[i];
    }
    series->labels = must((void *)ctr_labels_copy(pool, labels));
}

/* The preloaded library may depend only on libc, so it cannot take Rust's hashes off by itself. */
static void relabel_rust_functions(struct ctr_snapshot *run)
{
    ctr_each_series(series, run) {
        bool is_heaps =
            starts_with(series->name, "heap.") || strcmp(series->name, "callers.allocations") == 0;

        if (is_heaps && ctr_label_value(series->labels, "function"))
            relabel(&run->pool, series);
    }
}

void allocations_review(struct ctr_snapshot *run, const char *program)
{
    bool warned = warn_of_obstacles(run, program);
    bool was_loaded = false, counted_any = false;

    ctr_each_series(each, run)
        if (strcmp(each->name, "heap.allocations") == 0) {
            was_loaded = true;
            if (each->reading.value > 0)
                counted_any = true;
        }
    if (warned || counted_any) {
        ctr_each_series(each, run)
            if (is_starting_series(each) && each->reading.value == 0)
                each->origin = NULL;
    } else if (was_loaded) {
        /* The zeros stay, for a limit to compare with. */
        must_succeed(ctr_snapshot_warn(
            run, "%s never called malloc; any allocator of its own is not counted",
            basename(program)));
    } else {
        add_uncounted(run, basename(program),
                      "not counted: it did not load " CTR_HEAP_LIBRARY ", or had no arena");
    }
    ctr_snapshot_drop(run);
    relabel_rust_functions(run);
}
