/* Reads files and commands. Either may be a pipe that never ends, so neither is waited for. */
#include "ctr-poll/fetch.h"

#include "common/base/clock.h"
#include "common/base/message.h"
#include "common/base/numbers.h"
#include "common/format/input/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CHECK_PERIOD (2 * MILLISECOND)

int reply_add(struct poll_reply *reply, const char *bytes, size_t size, struct ctr_error *error)
{
    if (size > MAX_REPLY_SIZE - reply->text.length)
        return ctr_fail(error, EFBIG, "larger than the limit of %zu MiB", MAX_REPLY_SIZE >> 20);
    text_add_bytes(&reply->text, bytes, size);
    return 0;
}

int fail_as_slow(const struct poll_source *source, struct ctr_error *error)
{
    return ctr_fail(error, ETIMEDOUT, "no whole reply within %s; see --timeout",
                    format_duration((char[NUMBER_SIZE]){0}, (double)source->timeout));
}

/* What a command writes to its standard error, of which only the start is kept. */
struct complaint {
    int fd;
    char text[200];
};

/* Reads fd to its end. */
static int read_reply(const struct poll_source *source, int fd, struct complaint *complaint,
                      int64_t deadline, struct poll_reply *reply, struct ctr_error *error)
{
    enum { STOP, OUTPUT, ERRORS, WATCHED };
    struct pollfd watched[] = {{source->stop, POLLIN}, {fd, POLLIN}, {complaint->fd, POLLIN}};
    char block[65536];

    while (poll_until(watched, WATCHED, deadline)) {
        if (watched[STOP].revents)
            return ctr_fail_system(error, EINTR);
        bool is_complaint = watched[ERRORS].revents;
        ssize_t size = read(is_complaint ? complaint->fd : fd, block, sizeof(block));

        if (is_complaint && size <= 0)
            watched[ERRORS].fd = -1;
        else if (is_complaint && !*complaint->text)
            snprintf(complaint->text, sizeof(complaint->text), ": %.*s", (int)size, block);
        if (is_complaint || (size < 0 && errno == EAGAIN))
            continue;
        if (size <= 0)
            return size ? ctr_fail_system(error, errno) : 0;
        if (reply_add(reply, block, size, error))
            return -EFBIG;
    }
    return fail_as_slow(source, error);
}

static int fetch_file(const struct poll_source *source, int64_t deadline, struct poll_reply *reply,
                      struct ctr_error *error)
{
    int fd = open(source->path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    if (fd < 0 && errno == ENOENT && strchr(source->path, ':'))
        return ctr_fail(error, ENOENT, "no such file; a URL starts with http:// or https://");
    if (fd < 0)
        return ctr_fail_system(error, errno);
    int result = read_reply(source, fd, &(struct complaint){-1}, deadline, reply, error);

    reply->written = input_time(&(struct input){.fd = fd});
    close(fd);
    return result;
}

/* It gets a process group of its own, so that all of a slow pipeline can be killed. */
static int start_command(char **command, int output, int errors, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;

    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    int code = posix_spawnp(pid, *command, &actions, &attributes, command, environ);

    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

/* result is that of reading its output. */
static int end_command(const struct poll_source *source, pid_t pid, struct complaint *complaint,
                       int64_t deadline, int result, struct ctr_error *error)
{
    int status = 0;

    while (!result && waitpid(pid, &status, WNOHANG) == 0) {
        if (monotonic_clock() > deadline)
            result = fail_as_slow(source, error);
        sleep_until(monotonic_clock() + EXIT_CHECK_PERIOD);
    }
    if (result) {
        kill(-pid, SIGKILL);
        return result;
    }
    complaint->text[strcspn(complaint->text, "\n")] = '\0';
    if (WIFSIGNALED(status))
        return ctr_fail(error, EIO, "%s%s", strsignal(WTERMSIG(status)), complaint->text);
    if (status)
        return ctr_fail(error, EIO, "exit status %d%s", WEXITSTATUS(status), complaint->text);
    return 0;
}

static int fetch_command(const struct poll_source *source, int64_t deadline,
                         struct poll_reply *reply, struct ctr_error *error)
{
    int output[2], errors[2];
    pid_t pid;

    /* One that was killed is reaped only now, since it may be stuck in the kernel. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    if (pipe2(output, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
        die("cannot make a pipe: %s", strerror(errno));
    int code = start_command(source->command, output[1], errors[1], &pid);
    struct complaint complaint = {errors[0]};
    int result;

    close(output[1]);
    close(errors[1]);
    if (code) {
        result = ctr_fail_system(error, code);
    } else {
        result = read_reply(source, output[0], &complaint, deadline, reply, error);
        result = end_command(source, pid, &complaint, deadline, result, error);
    }
    close(output[0]);
    close(errors[0]);
    return result;
}

int fetch(const struct poll_source *source, struct poll_reply *reply, struct ctr_error *error)
{
    int64_t deadline = monotonic_clock() + source->timeout;

    text_clear(&reply->text);
    reply->written = 0;
    if (source->url)
        return fetch_url(source, reply, error);
    if (source->path)
        return fetch_file(source, deadline, reply, error);
    return fetch_command(source, deadline, reply, error);
}
