/*
 * Joins numbers into a line, and counts them again. Two regressions can be built in, neither of
 * which adds a call of the program's own functions, or changes what it prints:
 *
 *     -DNEEDLESS_REALLOC   append() grows its buffer by just what it needs, every time
 *     -DQUADRATIC_LOOP     count_commas() goes back to the start of the line for each one
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NUMBERS 500

struct joined {
    char *bytes;
    size_t length, capacity;
};

__attribute__((noinline)) static void append(struct joined *line, const char *word)
{
    size_t needed = line->length + strlen(word) + 1;

    if (needed > line->capacity) {
#ifdef NEEDLESS_REALLOC
        line->capacity = needed;
#else
        line->capacity = 2 * needed;
#endif
        char *larger = realloc(line->bytes, line->capacity);

        if (!larger)
            exit(1);
        line->bytes = larger;
    }
    memcpy(line->bytes + line->length, word, strlen(word) + 1);
    line->length = needed - 1;
}

__attribute__((noinline)) static size_t count_commas(const struct joined *line)
{
    size_t commas = 0;

    for (size_t i = 0; i < line->length; i++) {
        if (line->bytes[i] != ',')
            continue;
#ifdef QUADRATIC_LOOP
        commas = 0;
        for (size_t earlier = 0; earlier < i; earlier++)
            if (line->bytes[earlier] == ',')
                commas++;
#endif
        commas++;
    }
    return commas;
}

int main(void)
{
    struct joined line = {0};

    for (int i = 0; i < NUMBERS; i++) {
        char *word;

        if (asprintf(&word, "%d,", i) < 0)
            exit(1);
        append(&line, word);
        free(word);
    }
    printf("%zu\n", count_commas(&line));
    free(line.bytes);
    return 0;
}
