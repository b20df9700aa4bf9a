/*
 * putters FIRST END: makes the calls of "ctr-put add" with those numbers, 8 at once, and kills one
 * in ten at some moment of its life. Those that are to be killed each add to a series of their own,
 * put.doomed{call="N"}, and the others to put.sure. Prints the series of each call that returned 0.
 */
#include <err.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { AT_ONCE = 8, KILL_EVERY = 10, LONGEST_DELAY_US = 1500 };

static void run_calls(int first, int calls)
{
    for (int call = first; call < calls; call += AT_ONCE) {
        int is_doomed = call / AT_ONCE % KILL_EVERY == KILL_EVERY - 1, status;
        char series[64] = "put.sure";
        char *command[] = {(char[]){"ctr-put"}, (char[]){"add"}, series, NULL};
        pid_t child;

        if (is_doomed)
            snprintf(series, sizeof series, "put.doomed{call=\"%d\"}", call);
        if (posix_spawnp(&child, command[0], NULL, NULL, command, environ))
            errx(2, "cannot run ctr-put");
        if (is_doomed) {
            usleep(call * 37 % LONGEST_DELAY_US);
            kill(child, SIGKILL);
        }
        waitpid(child, &status, 0);
        if (status == 0)
            dprintf(STDOUT_FILENO, "%s\n", series);
        else if (!is_doomed)
            errx(2, "call %d failed", call);
    }
}

int main(int argc, char **argv)
{
    int failed = 0, status;

    if (argc != 3)
        errx(2, "usage: putters FIRST END");
    for (int i = 0; i < AT_ONCE; i++)
        if (fork() == 0) {
            run_calls(atoi(argv[1]) + i, atoi(argv[2]));
            return 0;
        }
    while (wait(&status) > 0)
        failed |= status != 0;
    return failed;
}
