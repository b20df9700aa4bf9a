/*
 * ctr-rm: removes arenas that are no longer live, and lasting arenas on request. Where there is a
 * countd, it only hides them, and countd deletes each once it has counted it. --forget then has
 * countd drop the totals and history too.
 */
#include "common/ask/ask.h"
#include "common/ask/exchange.h"
#include "common/base/clock.h"
#include "common/base/list.h"
#include "common/base/memory.h"
#include "common/base/message.h"
#include "common/base/text.h"
#include "common/request/options.h"
#include "common/request/url.h"
#include "format/lifetime.h"
#include "read/find.h"
#include "read/sampler.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* How long to wait for a lasting arena's writers, since a ctr-put has it open only for a moment. */
#define PATIENCE SECOND

static struct request request;
static bool dry_run, verbose, forget, trouble;
static size_t removed;

static const struct command_option options[] = {
    {'p', "pid", "PID", "only the arenas that PID left behind", take_pid, &request},
    PROGRAM_OPTION(&request),
    {0, "forget", NULL, "have countd forget the program, or those series", take_flag, &forget},
    {'n', "dry-run", NULL, "print what would be removed, and leave it", take_flag, &dry_run},
    {'v', "verbose", NULL, "print the path of each that is removed", take_flag, &verbose},
    {0},
};

static const struct command command = {
    .usage = "[options]\n[-n] [-v] ARENA...\n[-n] [-v] --forget -P NAME [SELECTOR...]",
    .summary = "Remove arenas that are no longer live: all of yours, or those named.",
    .options = options,
    .manual = "ctr-rm(1)",
};

static void complain(const char *path, const struct ctr_error *error)
{
    warning("%s: %s", path, error->text);
    trouble = true;
}

static bool is_live_and_lasting(int fd)
{
    struct ctr_layout_header header;
    struct stat status;

    return pread(fd, &header, sizeof header, 0) == sizeof header &&
           ctr_arena_recognise(&header, sizeof header) && fstat(fd, &status) == 0 &&
           ctr_lasting_is_live(&header, &status);
}

/* Waits until no writer has a lasting arena open. Gives a descriptor that keeps new ones out. */
static int lock_out_writers(const char *path, struct ctr_error *error)
{
    int fd = open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    int64_t deadline = monotonic_clock() + PATIENCE;

    if (fd < 0)
        return ctr_fail_system(error, errno);
    while (!ctr_layout_lock(fd, CTR_LAYOUT_LOCK_IN_USE) && errno == EAGAIN) {
        if (monotonic_clock() > deadline) {
            close(fd);
            return ctr_fail(error, ETXTBSY, "a running program is writing to this lasting arena");
        }
        sleep_until(monotonic_clock() + MILLISECOND);
    }
    return fd;
}

/* However long a countd has been stopped, it is left what it has yet to count. */
static bool has_countd(const char *directory, uid_t owner)
{
    return ctr_countd_for(directory, owner, time(NULL)) != CTR_COUNTD_NONE;
}

static bool has_state_directory(uid_t user)
{
    char path[PATH_MAX];

    return ctr_state_directory(path, ctr_directory(), user) && access(path, F_OK) == 0;
}

/*
 * After a reboot, a countd that has not started yet seems long gone if the date is far ahead or the
 * machine was off for days. Its store has the values all the same.
 */
static bool may_keep_values(uid_t owner)
{
    return has_countd(ctr_directory(), owner) || has_state_directory(owner) ||
           has_state_directory(0);
}

static bool is_wanted_by_countd(const char *path)
{
    const char *name = basename(path);
    char *directory =
        name == path ? format_text(".") : format_text("%.*s", (int)(name - path - 1), path);
    struct stat status;
    bool is_wanted = ctr_is_arena_name(name) && lstat(path, &status) == 0 &&
                     has_countd(directory, status.st_uid);

    free(directory);
    return is_wanted;
}

/* lock is that of a lasting arena, or -1. */
static int remove_ended(int fd, int lock, const char *path, struct ctr_error *error)
{
    const off_t offset = offsetof(struct ctr_layout_header, flags);
    int result = ctr_check_removable(fd, path, error);
    uint32_t flags;

    if (result || dry_run)
        return result;
    /* The flag tells countd that the values go too, and turns away a writer that has it open. */
    if (lock >= 0 && pread(lock, &flags, sizeof flags, offset) == sizeof flags) {
        flags |= CTR_LAYOUT_EXITED;
        if (pwrite(lock, &flags, sizeof flags, offset) < 0)
            return ctr_fail_system(error, errno);
    }
    result = is_wanted_by_countd(path) ? ctr_hide(AT_FDCWD, path) : unlink(path);
    return result < 0 ? ctr_fail_system(error, errno) : 0;
}

static int remove_lasting(int fd, const char *path, struct ctr_error *error)
{
    int lock = lock_out_writers(path, error);

    if (lock < 0)
        return lock;
    int result = remove_ended(fd, lock, path, error);

    close(lock);
    return result;
}

static int remove_file(int fd, const char *path, struct ctr_error *error)
{
    int result = is_live_and_lasting(fd) ? remove_lasting(fd, path, error)
                                         : remove_ended(fd, -1, path, error);
    struct text line = {0};

    if (result)
        return result;
    removed++;
    if (verbose || dry_run) {
        text_add_escaped(&line, path, "");
        puts(line.data);
        text_release(&line);
    }
    return 0;
}

/* A lasting arena goes only if its program is named. A damaged one matches no program. */
static bool is_wanted(struct ctr_arena *arena)
{
    bool by_program = request.filter.programs.count > 0;
    struct ctr_origin origin;
    struct ctr_error ignored;

    if (is_live_and_lasting(ctr_arena_fd(arena)) && (!by_program || request.pids.count))
        return false;
    return !by_program || (!ctr_arena_describe(arena, &origin, &ignored) &&
                           ctr_filter_wants_program(&request.filter, origin.program));
}

static bool belongs_to_another_user(const char *path)
{
    struct stat status;

    return geteuid() && !lstat(path, &status) && status.st_uid != geteuid();
}

/* What was not asked for by pid is passed over in silence if it is live, or is not ours. */
static void remove_found(void *context, const char *path, struct ctr_arena *arena,
                         const struct ctr_error *cause)
{
    bool sweeping = !request.pids.count;
    struct ctr_error error;

    (void)context;
    if (sweeping && belongs_to_another_user(path)) {
        ctr_arena_close(arena);
        return;
    }
    if (!arena) {
        warning("%s: %s; left alone", path, cause->text);
        if (!sweeping)
            trouble = true;
        return;
    }
    int result = is_wanted(arena) ? remove_file(ctr_arena_fd(arena), path, &error) : 0;

    if (result && result != -ENOENT && !(sweeping && result == -EBUSY))
        complain(path, &error);
    ctr_arena_close(arena);
}

/* A damaged arena may go too, but no file that has neither an arena's name nor its first bytes. */
static int check_is_arena(int fd, const char *path, struct ctr_error *error)
{
    struct stat status;
    char start[64];

    if (fstat(fd, &status) || !S_ISREG(status.st_mode))
        return ctr_fail(error, EINVAL, "not an arena: not a regular file");
    ssize_t size = read(fd, start, sizeof start);

    if (ctr_is_arena_name(basename(path)) || (size > 0 && ctr_arena_recognise(start, size)))
        return 0;
    return ctr_fail(error, EINVAL, "not an arena");
}

static int remove_path(const char *path, struct ctr_error *error)
{
    int fd = ctr_open_shared(path, error);

    if (fd < 0)
        return fd;
    int result = check_is_arena(fd, path, error);

    if (!result)
        result = remove_file(fd, path, error);
    close(fd);
    return result;
}

static void remove_named(const char *name)
{
    bool bare = !strchr(name, '/') && *ctr_directory();
    char *path = bare ? format_text("%s/%s", ctr_directory(), name) : format_text("%s", name);
    struct ctr_error error;

    if (remove_path(path, &error)) {
        if (*name && !name[strspn(name, "0123456789")])
            ctr_error_format(&error, "no such arena; for a process's, use -p %s", name);
        complain(path, &error);
    }
    free(path);
}

static void remove_by_pid(pid_t pid)
{
    struct ctr_error error;
    int result = ctr_find_by_pid(pid, ctr_directory(), remove_found, NULL, &error);

    if (result && result != -ESRCH) {
        warning("pid %d: %s", pid, error.text);
        trouble = true;
    }
}

/* Deletes the files that were hidden for a countd whose heartbeat has since been removed. */
static void delete_abandoned(void)
{
    DIR *directory = opendir(ctr_directory());
    struct stat status;

    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = ctr_name_before_hiding(entry->d_name);

        if (!name || fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        if (strcmp(name, CTR_VALUES_LINK) == 0 && may_keep_values(status.st_uid))
            continue;
        if (!has_countd(ctr_directory(), status.st_uid))
            unlinkat(dirfd(directory), entry->d_name, 0);
    }
    closedir(directory);
}

/* Has countd drop the values that it keeps for some programs, now or when it is back. */
static void release_kept_values(const char *glob)
{
    uint32_t number = (uint32_t)monotonic_clock();
    char *path =
        format_text("%s/" CTR_HIDDEN_PREFIX "%u." CTR_VALUES_LINK, ctr_directory(), number);
    struct ctr_error error;

    if (*glob && symlink(glob, path) < 0) {
        ctr_fail_system(&error, errno);
        complain(path, &error);
    }
    free(path);
}

/* How many programs countd keeps values for, among those that were named. */
static size_t count_kept_values(void)
{
    struct request unseen = {
        .filter.programs = request.filter.programs, .daemon = true, .only_unseen = true};
    struct answer answer = {0};
    struct ctr_error ignored; /* countd learns of the removal whether it is running or not */
    size_t count = 0;

    ask(&unseen, &answer, &ignored);
    ctr_each_origin(origin, &answer.present)
        count += !*origin->arena && (geteuid() == 0 || origin->uid == geteuid());
    answer_release(&answer);
    return count;
}

static void remove_arenas(char **names)
{
    bool by_program = request.filter.programs.count && !request.pids.count;
    struct ctr_error error;

    if (!*names && !request.pids.count &&
        ctr_find_in_directory(ctr_directory(), remove_found, NULL, &error))
        complain(ctr_directory(), &error);
    if (!dry_run && !*names && !request.pids.count && !by_program)
        delete_abandoned();
    if (by_program && may_keep_values(geteuid())) {
        removed += count_kept_values();
        for (size_t i = 0; !dry_run && i < request.filter.programs.count; i++)
            release_kept_values(request.filter.programs.items[i]);
    }
    each_item(pid, request.pids)
        remove_by_pid(pid);
    for (; *names; names++)
        remove_named(*names);
}

/* Returns how many programs or series countd has forgotten, or would. */
static size_t ask_to_forget(bool really, bool prints)
{
    struct ctr_snapshot notes = {0};
    struct exchange exchange;
    struct ctr_error error;
    size_t lines = 0;
    int result = really ? exchange_post(&exchange, FORGET_ROUTE, &request, &notes, &error)
                        : exchange_open(&exchange, FORGET_ROUTE, &request, &notes, &error);

    ctr_snapshot_release(&notes);
    if (result == -ESRCH)
        die("--forget needs countd, which is not running: start it");
    if (result)
        die("%s", error.text);
    for (int byte; (byte = getc(exchange.body)) != EOF;) {
        lines += byte == '\n';
        if (prints)
            putchar(byte);
    }
    if (exchange_close(&exchange, NULL, &error))
        die("%s", error.text);
    return lines;
}

/* countd is asked first, so that no arena goes if it would refuse. */
static int forget_programs(char **selectors)
{
    struct ctr_error error;

    if (!request.filter.programs.count || request.pids.count)
        die("--forget needs -P, and cannot go with -p");
    for (; *selectors; selectors++)
        if (ctr_filter_select(&request.filter, *selectors, &error))
            die("'%s': %s", *selectors, error.text);
    if (!ask_to_forget(false, dry_run)) {
        warning("countd has no such %s of yours",
                request.filter.selectors.count ? "series" : "program");
        return EXIT_NO_MATCH;
    }
    if (!request.filter.selectors.count)
        remove_arenas(selectors);
    if (trouble)
        return EXIT_TROUBLE;
    if (!dry_run)
        ask_to_forget(true, verbose);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    char **operands = parse_options(&command, argc, argv);
    bool choosing = request.pids.count || request.filter.programs.count;

    ctr_arena_guard();
    if (forget)
        return finish(forget_programs(operands));
    if (*operands && choosing)
        die("%s: an arena's name cannot go with -p or -P", *operands);
    remove_arenas(operands);
    if (trouble)
        return finish(EXIT_TROUBLE);
    if (choosing && !removed) {
        warning("no ended arena matches");
        return finish(EXIT_NO_MATCH);
    }
    return finish(EXIT_SUCCESS);
}
