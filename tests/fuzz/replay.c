/* Feeds the files named on the command line to a fuzz target, with no fuzzer. */
#include "fuzz.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static void replay(const char *path)
{
    FILE *file = fopen(path, "re");
    struct stat status;

    if (!file || fstat(fileno(file), &status))
        err(2, "%s", path);
    size_t size = status.st_size;
    uint8_t *data = malloc(size);

    if (fread(data, 1, size, file) != size)
        err(2, "%s", path);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
    fclose(file);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        replay(argv[i]);
    printf("%d replayed\n", argc - 1);
    return 0;
}
