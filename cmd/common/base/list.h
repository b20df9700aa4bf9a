/*
 * Growing arrays. A list is any struct with the members items, count and capacity. A zeroed list is
 * empty, and free(list.items) releases one.
 */
#ifndef COMMON_BASE_LIST_H
#define COMMON_BASE_LIST_H

#include "common/base/memory.h"
#include "snapshot/pool.h"

#include <stdbool.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): type and each are parts of declarations */

/* The type of a list, as in: LIST(pid_t) pids; */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* A loop in which each is a copy of one element after another. The list must not grow meanwhile. */
#define each_item(each, list)                                                                      \
    for (__typeof__(*(list).items) *each##_at = (list).items, each;                                \
         each##_at && each##_at < (list).items + (list).count && (each = *each##_at, true);        \
         each##_at++)

/* The same loop, in which each points to the element. */
#define each_pointer(each, list)                                                                   \
    for (__typeof__(*(list).items) *each = (list).items;                                           \
         each && each < (list).items + (list).count; each++)

/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds an element at the end, which may move the others. */
#define APPEND(list, ...)                                                                          \
    ((list)->items =                                                                               \
         must(ctr_grow((list)->items, (list)->count, &(list)->capacity, sizeof(*(list)->items))),  \
     (list)->items[(list)->count++] = (__VA_ARGS__))

/* How many elements a plain array has. */
#define LENGTH(array) (sizeof(array) / sizeof(*(array)))

#endif
