/*
 * A small interpreter that counts every instruction, as a contestant: with no count, a plain add,
 * or CTR_INC. It is built as real ones are. Values have tags, and each instruction ends in its own
 * jump to the next. The contest's two shapes are two programs, and a turn is one round of their
 * loop.
 */
#include <libcounter.h>
#include <stdlib.h>

#include "contest.h"

enum opcode { LOAD, MOVE, ADD, ADD_SMALL, MULTIPLY, MASK, GET, PUT, IF_LESS, LOOP, CALL, RETURN };

/* An instruction is four bytes. a is a register; b and c are registers, numbers or distances. */
#define OP(opcode, a, b, c) ((opcode) | (a) << 8 | (uint8_t)(b) << 16 | (uint32_t)(c) << 24)
#define FIELD_A(instruction) ((uint8_t)((instruction) >> 8))
#define FIELD_B(instruction) ((int8_t)((instruction) >> 16))
#define FIELD_C(instruction) ((int8_t)((instruction) >> 24))

struct value {
    int64_t number;
    enum { NIL, INTEGER } tag;
};

enum { REGISTERS = 8, DEEPEST = 32, ELEMENTS = 64 };

/* In both, register 0 has the turns that are left. This one steps through an array. */
static const uint32_t sums[] = {
    OP(LOAD, 1, 0, 0),     OP(LOAD, 2, 5, 0),    OP(MASK, 3, 0, 63),  OP(GET, 4, 3, 0),
    OP(MULTIPLY, 4, 4, 2), OP(ADD, 4, 4, 0),     OP(MASK, 4, 4, 127), OP(PUT, 4, 3, 0),
    OP(MASK, 5, 0, 7),     OP(IF_LESS, 2, 5, 1), OP(ADD, 1, 1, 4),    OP(LOOP, 0, -10, 0),
    OP(RETURN, 1, 0, 0),
};

/* And this works out the fourth Fibonacci number, by recursion. */
static const uint32_t calls[] = {
    OP(LOAD, 1, 4, 0),       OP(CALL, 1, 2, 0),    OP(LOOP, 0, -3, 0),      OP(RETURN, 1, 0, 0),
    OP(LOAD, 1, 2, 0),       OP(IF_LESS, 0, 1, 6), OP(ADD_SMALL, 1, 0, -1), OP(CALL, 1, -4, 0),
    OP(ADD_SMALL, 2, 0, -2), OP(CALL, 2, -6, 0),   OP(ADD, 1, 1, 2),        OP(MOVE, 0, 1, 0),
    OP(RETURN, 0, 0, 0),
};

static struct value array[ELEMENTS];

static inline int64_t number_of(struct value value)
{
    if (__builtin_expect(value.tag != INTEGER, 0))
        abort();
    return value.number;
}

#define A registers[FIELD_A(now)]
#define B number_of(registers[FIELD_B(now)])
#define C number_of(registers[FIELD_C(now)])

#define NEXT(count)                                                                                \
    now = *next++;                                                                                 \
    count;                                                                                         \
    goto *labels[(uint8_t)now]

#define YIELD(result, count)                                                                       \
    A = (struct value){result, INTEGER};                                                           \
    NEXT(count)

/* clang-format off */
#define INTERPRETER(id, place, count)                                                              \
    PLACED(place) static void id##_run##place(const uint32_t *next, int64_t turns)                 \
    {                                                                                              \
        static const void *const labels[] = {&&load, &&move, &&add, &&add_small, &&multiply,       \
            &&mask, &&get, &&put, &&if_less, &&loop, &&call, &&leave};                             \
        const uint32_t *callers[DEEPEST], **caller = callers;                                      \
        struct value stack[DEEPEST * REGISTERS], *registers = stack;                               \
        uint32_t now;                                                                              \
                                                                                                   \
        stack[0] = (struct value){turns, INTEGER};                                                 \
        NEXT(count);                                                                               \
    load: YIELD(FIELD_B(now), count);                                                              \
    move: A = registers[FIELD_B(now)]; NEXT(count);                                                \
    add: YIELD(B + C, count);                                                                      \
    add_small: YIELD(B + FIELD_C(now), count);                                                     \
    multiply: YIELD(B * C, count);                                                                 \
    mask: YIELD(B & FIELD_C(now), count);                                                          \
    get: YIELD(array[(uint64_t)B % ELEMENTS].number, count);                                       \
    put: array[(uint64_t)B % ELEMENTS] = A; NEXT(count);                                           \
    if_less: if (number_of(A) < B) next += FIELD_C(now); NEXT(count);                              \
    loop: if (--A.number) next += FIELD_B(now); NEXT(count);                                       \
    call: *caller++ = next; registers += FIELD_A(now); next += FIELD_B(now); NEXT(count);          \
    leave: if (caller == callers) return;                                                          \
        registers[0] = A; next = *--caller; registers -= FIELD_A(next[-1]); NEXT(count);           \
    }                                                                                              \
    static void id##_sums##place(int64_t turns) { id##_run##place(sums, turns); }                  \
    static void id##_calls##place(int64_t turns) { id##_run##place(calls, turns); }

#define INTERPRETERS(id, count)                                                                    \
    INTERPRETER(id, 0, count) INTERPRETER(id, 1, count)                                            \
    INTERPRETER(id, 2, count) INTERPRETER(id, 3, count)                                            \
    __attribute__((constructor)) static void id##_enter(void)                                      \
    {                                                                                              \
        static const struct contestant entry = {#id, no_total,                                     \
            {{id##_sums0, id##_calls0}, {id##_sums1, id##_calls1},                                 \
             {id##_sums2, id##_calls2}, {id##_sums3, id##_calls3}}};                               \
        contest_enter(&entry);                                                                     \
    }
/* clang-format on */

static int64_t no_total(void)
{
    return -1;
}

CTR_DEFINE_COUNTER(instructions, "Bench", "Instructions", "Instructions that were run");
static int64_t cell;

/* The empty asm keeps the compiler from holding the count in a register. */
#define ADD_PLAINLY                                                                                \
    cell++;                                                                                        \
    __asm__ volatile("" : "+m"(cell))

INTERPRETERS(bare, (void)0)
INTERPRETERS(plain, ADD_PLAINLY)
INTERPRETERS(ours, CTR_INC(instructions))
