/*
 * Each process that valgrind runs has these files in the run's directory:
 *
 *     valgrind.PID       its messages. The file is there from the process's start
 *     callgrind.PID.N    what it did until its Nth fork or exec
 *     callgrind.PID      the rest, written as it ends; until then the file is empty
 *
 * Writing a part sets the counts to zero. Without that, a forked child would count all that its
 * parent had done again, and an exec would discard it.
 *
 * After an exec N starts again, so a part has to be gathered before the next program writes one of
 * the same name. That takes valgrind a tenth of a second at least, and inotify tells us at once. If
 * we are too late even so, the second notification finds no file, and that is a loss.
 */
#include "common/spawn/measure/instructions.h"

#include "common/base/message.h"
#include "common/spawn/measure/work.h"
#include "heap/obstacle.h"

#include <dirent.h>
#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#define PROFILE_PREFIX "callgrind."
#define LOG_PREFIX "valgrind."

/* Where valgrind starts a program's heap and libraries, and how far a layout may move them. */
#define USUAL_ADDRESS 0x4000000U
#define MAX_PAGES_MOVED 4093
#define PAGE_SIZE_AT_MOST 0x10000U
#define MAX_PADDING 4096

void require_valgrind(void)
{
    if (!ctr_find_program("valgrind", (char[PATH_MAX]){0}))
        die("--instructions needs valgrind, which is not in PATH: install the package valgrind");
}

/* An option that names a file for each process. In it a % stands for itself only if doubled. */
static char *file_option(struct ctr_pool *pool, const char *option, const char *directory,
                         const char *prefix)
{
    struct text text = {0};

    text_printf(&text, "%s=", option);
    for (const char *at = directory; *at; at++) {
        if (*at == '%')
            text_add_char(&text, '%');
        text_add_char(&text, *at);
    }
    char *kept = pool_printf(pool, "%s/%s%%p", text.data, prefix);

    text_release(&text);
    return kept;
}

void run_under_valgrind(struct child *child, unsigned layout, struct ctr_pool *pool)
{
    /* The factors are primes, so that the layouts of successive runs have little in common. */
    unsigned pages = layout * 1237 % MAX_PAGES_MOVED;
    const char *const words[] = {
        "valgrind",
        "--tool=callgrind",
        "--command-line-only=yes",
        "--quiet",
        "--vgdb=no",
        "--trace-children=yes",
        CALLGRIND_FORMAT_OPTIONS,
        /* All of libc's ways to fork come through these. Before glibc 2.34, _Fork was fork. */
        "--dump-before=fork",
        "--dump-before=_Fork",
        "--dump-before=vfork",
        "--dump-before=clone",
        "--dump-before=execve",
        "--dump-before=execveat",
        "--dump-before=fexecve",
        file_option(pool, "--callgrind-out-file", child->directory, PROFILE_PREFIX),
        file_option(pool, "--log-file", child->directory, LOG_PREFIX),
        pool_printf(pool, "--aspace-minaddr=%#x", USUAL_ADDRESS + pages * PAGE_SIZE_AT_MOST),
        "--",
    };
    size_t count = 1; /* with the NULL that ends them */

    while (child->command[count - 1])
        count++;
    char **command = must(ctr_pool_alloc(pool, sizeof(words) + count * sizeof(*command)));

    memcpy(command, words, sizeof(words));
    memcpy(command + LENGTH(words), child->command, count * sizeof(*command));
    child->command = command;
    child->padding = layout * 1523 % MAX_PADDING;
}

void profiles_begin(struct profiles *profiles, const char *directory, const char *working_directory)
{
    *profiles = (struct profiles){directory, working_directory};
    profiles->notifications = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (profiles->notifications < 0 ||
        inotify_add_watch(profiles->notifications, directory, IN_CLOSE_WRITE) < 0)
        die("--instructions: cannot watch %s: %s", directory, strerror(errno));
}

/* The text of a file, to free(); or NULL if it is empty or cannot be read. */
static char *read_text(const char *path)
{
    FILE *file = fopen(path, "re");
    char *text = NULL;
    size_t size;

    if (!file)
        return NULL;
    if (getdelim(&text, &size, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    fclose(file);
    return text;
}

/*
 * Cuts a command line down to the program's path. Spaces in that are not marked, so it is the
 * shortest beginning that names a program, or else the first word.
 */
static void cut_arguments(char *line, const char *working_directory)
{
    size_t length = strcspn(line, " ");

    for (size_t tried = length;; tried += 1 + strcspn(line + tried + 1, " ")) {
        char *path =
            format_text("%s/%.*s", *line == '/' ? "" : working_directory, (int)tried, line);
        bool found = ctr_is_program(path);

        free(path);
        if (found)
            length = tried;
        if (found || !line[tried])
            break;
    }
    line[length] = '\0';
}

static struct call_graph *graph_for(struct profiles *profiles, const char *profile)
{
    const char *name = getenv("CTR_PROGRAM");
    char *line = profile_command(profile);
    size_t i = 0;

    cut_arguments(line, profiles->working_directory);
    if (!name || !*name)
        name = basename(line);
    while (i < profiles->programs.count && strcmp(profiles->programs.items[i].name, name) != 0)
        i++;
    if (i == profiles->programs.count)
        APPEND(&profiles->programs, (struct profiled_program){must(strdup(name))});
    free(line);
    return &profiles->programs.items[i].graph;
}

/* Returns false, and leaves the file, if it does not hold a whole profile. */
static bool take_profile(struct profiles *profiles, const char *name)
{
    char *path = format_text("%s/%s", profiles->directory, name);
    char *profile = read_text(path);
    bool is_whole = profile && profile_is_whole(profile);

    if (is_whole) {
        unlink(path);
        if (!graph_add_profile(graph_for(profiles, profile), profile))
            profiles->trouble = "valgrind wrote a profile that is not understood";
    }
    free(profile);
    free(path);
    return is_whole;
}

static void take_log(struct profiles *profiles, const char *pid)
{
    char *path = format_text("%s/" LOG_PREFIX "%s", profiles->directory, pid);
    char *messages = read_text(path);

    if (messages)
        text_add(&profiles->messages, messages);
    unlink(path);
    free(messages);
    free(path);
}

static void file_was_written(struct profiles *profiles, const char *name)
{
    if (!starts_with(name, PROFILE_PREFIX))
        return;
    const char *pid = name + strlen(PROFILE_PREFIX);
    bool is_part = strchr(pid, '.') != NULL;
    bool was_taken = take_profile(profiles, name);

    if (is_part && !was_taken)
        profiles->trouble = "a profile was cut short or overwritten";
    if (!is_part && was_taken)
        take_log(profiles, pid);
}

void profiles_gather(struct profiles *profiles)
{
    alignas(struct inotify_event) char events[4096];
    ssize_t length;

    while ((length = read(profiles->notifications, events, sizeof(events))) > 0) {
        for (const char *at = events; at < events + length;) {
            const struct inotify_event *event = (const void *)at;

            if (event->mask & IN_Q_OVERFLOW)
                profiles->trouble = "profiles were written faster than they could be read";
            if (event->len)
                file_was_written(profiles, event->name);
            at += sizeof(*event) + event->len;
        }
    }
}

/* A log that is still there is of a process that never wrote its last profile. */
static void find_unfinished(struct profiles *profiles)
{
    DIR *entries = opendir(profiles->directory);

    if (!entries)
        die("cannot read %s: %s", profiles->directory, strerror(errno));
    for (struct dirent *entry; (entry = readdir(entries));) {
        if (!starts_with(entry->d_name, LOG_PREFIX))
            continue;
        take_log(profiles, entry->d_name + strlen(LOG_PREFIX));
        profiles->trouble = "a process was killed, outlived the command, or stopped valgrind";
    }
    closedir(entries);
}

void profiles_end(struct profiles *profiles, struct ctr_snapshot *run, bool run_failed)
{
    profiles_gather(profiles);
    find_unfinished(profiles);
    if (!profiles->programs.count && !profiles->trouble)
        profiles->trouble = "valgrind could not run the command";
    each_pointer(program, profiles->programs) {
        struct ctr_origin draft = {.source = CTR_OWN_SOURCE,
                                   .program = program->name,
                                   .uid = getuid(),
                                   .state = CTR_STATE_EXITED};

        must(ctr_snapshot_add_origin(run, &draft));
        add_work_series(run, &program->graph, profiles->working_directory);
        graph_release(&program->graph);
        free(program->name);
    }
    if (run_failed || profiles->trouble)
        text_write(&profiles->messages, stderr);
    if (profiles->trouble) {
        char *detail = format_text("instructions are not all counted: %s", profiles->trouble);
        struct ctr_loss loss = {CTR_LOSS_UNMEASURED, .name = "work.*", .detail = detail};

        must_succeed(ctr_snapshot_add_loss(run, &loss));
        free(detail);
    }
    text_release(&profiles->messages);
    free(profiles->programs.items);
    close(profiles->notifications);
}
