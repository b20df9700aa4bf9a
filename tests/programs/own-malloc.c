/*
 * A program with its own malloc and strlen, which the tests build with libcounter-calls. The
 * allocator aborts if it is entered again from within. It prints how often it was called.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HEADER 16

static _Alignas(HEADER) char heap[1 << 22];
static size_t used, allocations;
static volatile bool locked;

__attribute__((noinline)) static void *carve(size_t size)
{
    char *block = heap + used + HEADER;

    if (size > sizeof(heap) / 2 || used > sizeof(heap) / 4)
        abort();
    used += (size / HEADER + 2) * HEADER;
    allocations++;
    return block;
}

__attribute__((noinline)) void *malloc(size_t size)
{
    if (locked)
        abort();
    locked = true;
    void *block = carve(size);

    locked = false;
    return block;
}

void *calloc(size_t count, size_t size)
{
    return malloc(count * size);
}

void *realloc(void *old, size_t size)
{
    void *block = malloc(size);

    return old ? memmove(block, old, size) : block;
}

void free(void *block)
{
    (void)block;
}

__attribute__((noinline)) size_t strlen(const char *text)
{
    const volatile char *end = text;

    while (*end)
        end++;
    return end - text;
}

int main(int argc, char **argv)
{
    char line[32];

    for (int i = 0; i < 100; i++)
        free(strdup(argv[argc - 1]));
    snprintf(line, sizeof(line), "%zu\n", allocations);
    return write(STDOUT_FILENO, line, strlen(line)) < 0;
}
