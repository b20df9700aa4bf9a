/* Rewinds standard input, or has a process of its own feed it to a run through a pipe. */
#include "common/spawn/measure/replay.h"

#include "common/base/message.h"
#include "common/spawn/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_RECORDING_MIB 256
#define CHUNK_SIZE 65536

struct input_feeder {
    int recording;
    int pipe;   /* to the run; it does not block */
    int parent; /* a socket, which is shut down when the run has ended */
    off_t recorded;
    char chunk[CHUNK_SIZE];
};

static _Noreturn void give_up(const struct input_feeder *feeder, int cause)
{
    send(feeder->parent, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(1);
}

/* Waits until fd is ready, or exits if the run ends first. */
static void await(const struct input_feeder *feeder, int fd, short events)
{
    struct pollfd watches[] = {{feeder->parent, POLLIN}, {fd, events}};

    while (poll(watches, 2, -1) < 0)
        continue;
    if (watches[0].revents)
        _exit(0);
}

/* Records up to most more bytes, or exits at the end of the input. */
static void record(struct input_feeder *feeder, size_t most)
{
    await(feeder, STDIN_FILENO, POLLIN);
    ssize_t size = read(STDIN_FILENO, feeder->chunk, most);

    if (size == 0)
        _exit(0);
    if (size < 0)
        give_up(feeder, errno);
    if (feeder->recorded + size > (off_t)MAX_RECORDING_MIB << 20)
        give_up(feeder, E2BIG);
    errno = ENOSPC; /* the usual cause of a short write, which sets none */
    if (pwrite(feeder->recording, feeder->chunk, size, feeder->recorded) != size)
        give_up(feeder, errno);
    feeder->recorded += size;
}

/*
 * Gives the run a copy of the input's first bytes, and takes them from the input only once the run
 * has read them all. A pipe that holds a single page becomes writable exactly then.
 */
static void offer_first_bytes(struct input_feeder *feeder)
{
    int usual_size = fcntl(feeder->pipe, F_GETPIPE_SZ);

    fcntl(feeder->pipe, F_SETPIPE_SZ, PIPE_BUF);
    await(feeder, STDIN_FILENO, POLLIN);
    ssize_t size = recv(STDIN_FILENO, feeder->chunk, PIPE_BUF, MSG_PEEK);

    if (size > 0)
        size = write(feeder->pipe, feeder->chunk, size);
    else if (size < 0 && errno == ENOTSOCK)
        size = tee(STDIN_FILENO, feeder->pipe, PIPE_BUF, 0);
    if (size < 0)
        give_up(feeder, errno);
    if (size == 0)
        _exit(0);
    await(feeder, feeder->pipe, POLLOUT);
    fcntl(feeder->pipe, F_SETPIPE_SZ, usual_size);
    record(feeder, size);
}

static _Noreturn void feed(struct input_feeder *feeder)
{
    loff_t sent = 0;

    if (feeder->recorded == 0) {
        offer_first_bytes(feeder);
        sent = feeder->recorded;
    }
    for (;;) {
        await(feeder, feeder->pipe, POLLOUT);
        if (sent == feeder->recorded)
            record(feeder, CHUNK_SIZE);
        /* This advances sent. */
        if (splice(feeder->recording, &sent, feeder->pipe, NULL, CHUNK_SIZE, 0) < 0 &&
            errno != EAGAIN)
            give_up(feeder, errno);
    }
}

static _Noreturn void die_of_input(int cause)
{
    if (cause == E2BIG)
        die("standard input is over %d MiB, too much to keep for each run: use a file",
            MAX_RECORDING_MIB);
    die("cannot keep standard input for each run: %s", strerror(cause));
}

void replay_prepare(struct input_replay *replay)
{
    struct stat status;

    replay->start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (replay->start >= 0) {
        replay->method = REPLAY_BY_SEEKING;
    } else if (fstat(STDIN_FILENO, &status) == 0 &&
               (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))) {
        replay->method = REPLAY_FROM_RECORDING;
        replay->recording = memfd_create("standard input", MFD_CLOEXEC);
        if (replay->recording < 0)
            die_of_input(errno);
    }
}

/* We keep the pipe's reading end open throughout the run, so the feeder never finds it closed. */
static void start_feeder(struct input_replay *replay)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        die_of_input(errno);
    pid_t pid = fork_with_channel(&replay->feeder);

    if (pid < 0)
        die_of_input(errno);
    if (pid == 0) {
        struct input_feeder feeder = {replay->recording, ends[1], replay->feeder};

        feeder.recorded = lseek(feeder.recording, 0, SEEK_END);
        fcntl(feeder.pipe, F_SETFL, O_NONBLOCK);
        feed(&feeder);
    }
    close(ends[1]);
    replay->input = ends[0];
}

int replay_begin_run(struct input_replay *replay)
{
    if (replay->method == REPLAY_BY_SEEKING)
        lseek(STDIN_FILENO, replay->start, SEEK_SET);
    if (replay->method != REPLAY_FROM_RECORDING)
        return STDIN_FILENO;
    start_feeder(replay);
    return replay->input;
}

/* The feeder is reaped along with the next run's processes, and is not counted among them. */
void replay_end_run(struct input_replay *replay)
{
    int cause;

    if (replay->method != REPLAY_FROM_RECORDING)
        return;
    shutdown(replay->feeder, SHUT_WR);
    if (recv(replay->feeder, &cause, sizeof(cause), 0) == sizeof(cause))
        die_of_input(cause);
    close(replay->feeder);
    close(replay->input);
}
