/*
 * A small benchmark for the tests of ctr-gate. Each macro builds in one change:
 *
 *     STRLEN    count_commas() has strlen() in its loop's condition
 *     FLUSH     report() flushes each line
 *     LEAK      discard() no longer frees, and the blocks came by way of xmalloc()
 *     COPIES    keep() allocates three times as often, by way of xmalloc()
 *     SCALAR    add_up() is not vectorised
 *     HOARD     hoard() takes a far larger buffer
 *     RENAME    count_commas() has another name
 *     TABLE     there is a new table, and four more system calls, at start-up
 *     EXTRA(n)  the nth run takes so many more steps. Each run adds a byte to the file $RUNS
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))
#define COUNT 2000

#ifdef RENAME
#define count_commas count_separators
#endif

static volatile size_t sink;
static void *volatile blocks[COUNT];
static char text[4 * COUNT];
static unsigned char numbers[16 * COUNT];

static APART void *xmalloc(size_t size)
{
    void *block = malloc(size);

    if (!block)
        abort();
    return block;
}

static APART void count_commas(void)
{
#ifdef STRLEN
    for (size_t i = 0; i < strlen(text); i++)
#else
    for (size_t i = 0, length = strlen(text); i < length; i++)
#endif
        sink += text[i] == ',';
}

static APART void report(void)
{
    for (int i = 0; i < COUNT / 10; i++) {
        puts("a line");
#ifdef FLUSH
        fflush(stdout);
#endif
    }
}

static APART void keep(void)
{
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = xmalloc(8);
#ifdef COPIES
        free(xmalloc(8)); /* the line that is blamed */
        free(xmalloc(8));
#endif
    }
}

static APART void discard(void)
{
    for (int i = 0; i < COUNT; i++) {
#ifndef LEAK
        free(blocks[i]);
#endif
        blocks[i] = NULL;
    }
}

static APART void add_up(void)
{
    for (size_t i = 0; i < sizeof(numbers); i++) {
        numbers[i] += (unsigned char)text[0];
#ifdef SCALAR
        __asm__("" : "+r"(i));
#endif
    }
}

static APART void add_up_often(void)
{
    for (int i = 0; i < 20; i++)
        add_up();
}

static APART void hoard(void)
{
#ifdef HOARD
    blocks[0] = malloc(1000000);
#else
    blocks[0] = malloc(1000);
#endif
    free(blocks[0]);
}

static APART void start_up(void)
{
#ifdef TABLE
    volatile unsigned *table = malloc(8192 * sizeof(*table));

    for (unsigned i = 0; table && i < 8192; i++)
        table[i] = i * i;
    for (int i = 0; i < 4; i++)
        sink += (size_t)getppid();
    blocks[0] = (void *)table;
#endif
}

static APART void note_run(void)
{
    FILE *runs = getenv("RUNS") ? fopen(getenv("RUNS"), "a") : NULL;

    if (!runs)
        return;
#ifdef EXTRA
    long run = ftell(runs);

    for (long i = 0; i < EXTRA(run); i++)
        sink++;
#endif
    fputc('.', runs);
    fclose(runs);
}

int main(void)
{
    memset(text, ',', sizeof(text) - 1);
    start_up();
    note_run();
    count_commas();
    report();
    keep();
    discard();
    add_up_often();
    hoard();
    return 0;
}
