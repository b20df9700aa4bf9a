/* Forks so many workers, one after another, that each hold a process gauge; then ends them all. */
#include <err.h>
#include <libcounter.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

CTR_DEFINE_PROCESS_GAUGE(held, "Bench", "Held", "One for each worker");

int main(int argc, char **argv)
{
    int ready[2], end[2];
    char byte = 0;

    if (argc != 2 || pipe(ready) || pipe(end))
        errx(2, "usage: workers COUNT");
    for (int left = atoi(argv[1]); left > 0; left--) {
        pid_t worker = fork();

        if (worker == 0) {
            CTR_INC(held);
            close(end[1]);
            _exit(write(ready[1], &byte, 1) != 1 || read(end[0], &byte, 1) != 0);
        }
        if (worker < 0 || read(ready[0], &byte, 1) != 1)
            err(2, "cannot start a worker");
    }
    close(end[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
