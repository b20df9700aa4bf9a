/* Enters a statement in the contest that contest.c times. For C and C++. */
#pragma once

#include <stdint.h>

/*
 * Where code falls in a cache line can change a cost this small by half. So each loop is built at
 * every place that a compiler might give it, 16 bytes apart, and the costs are averaged.
 */
enum { PLACES = 4 };
enum shape { TIGHT, CALLED, SHAPES };

struct contestant {
    const char *name;
    int64_t (*total)(void);
    void (*loops[PLACES][SHAPES])(int64_t turns);
};

#ifdef __cplusplus
extern "C"
#endif
    void
    contest_enter(const struct contestant *contestant);

#ifdef __aarch64__
#define NOPS(place) (4 * (place))
#else
#define NOPS(place) (16 * (place))
#endif

#define PLACED(place)                                                                              \
    __attribute__((noinline, aligned(64), patchable_function_entry(NOPS(place), NOPS(place))))

#define LOOPS(id, place, statement)                                                                \
    PLACED(place) static void id##_tight##place(int64_t turns)                                     \
    {                                                                                              \
        for (int64_t turn = turns; turn; turn--) {                                                 \
            statement;                                                                             \
        }                                                                                          \
    }                                                                                              \
    PLACED(place) static void id##_once##place(__attribute__((unused)) int64_t turn)               \
    {                                                                                              \
        statement;                                                                                 \
    }                                                                                              \
    PLACED(place) static void id##_called##place(int64_t turns)                                    \
    {                                                                                              \
        for (int64_t turn = turns; turn; turn--)                                                   \
            id##_once##place(turn);                                                                \
    }

/* The statement may use `turn`. `count` is how many times it has taken effect, or -1. */
#define CONTESTANT(id, name, statement, count)                                                     \
    LOOPS(id, 0, statement)                                                                        \
    LOOPS(id, 1, statement)                                                                        \
    LOOPS(id, 2, statement)                                                                        \
    LOOPS(id, 3, statement)                                                                        \
    static int64_t id##_total(void)                                                                \
    {                                                                                              \
        return (count);                                                                            \
    }                                                                                              \
    __attribute__((constructor)) static void id##_enter(void)                                      \
    {                                                                                              \
        static const struct contestant entry = {name,                                              \
                                                id##_total,                                        \
                                                {{id##_tight0, id##_called0},                      \
                                                 {id##_tight1, id##_called1},                      \
                                                 {id##_tight2, id##_called2},                      \
                                                 {id##_tight3, id##_called3}}};                    \
        contest_enter(&entry);                                                                     \
    }                                                                                              \
    struct contestant
