// mallocs malloc|strdup|new COUNT: allocates a small block in that way, and frees it, COUNT times.
#include <cstdlib>
#include <cstring>

static void *volatile block;

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    const char *way = argv[1];
    long count = atol(argv[2]);

    if (strcmp(way, "malloc") == 0) {
        for (long i = 0; i < count; i++) {
            block = malloc(24);
            free(block);
        }
    } else if (strcmp(way, "strdup") == 0) {
        for (long i = 0; i < count; i++) {
            block = strdup(way);
            free(block);
        }
    } else {
        for (long i = 0; i < count; i++) {
            block = new char[24];
            delete[] static_cast<char *>(block);
        }
    }
    return 0;
}
