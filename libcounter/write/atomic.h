/* The orderings that the writer uses, by name. */
#ifndef CTR_WRITE_ATOMIC_H
#define CTR_WRITE_ATOMIC_H

#include <stdbool.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define load_relaxed(word) __atomic_load_n(word, __ATOMIC_RELAXED)
#define store_relaxed(word, value) __atomic_store_n(word, value, __ATOMIC_RELAXED)
#define add_relaxed(word, amount) __atomic_fetch_add(word, amount, __ATOMIC_RELAXED)

/* What was written before a link is published is seen by whoever follows the link. */
#define follow(link) __atomic_load_n(link, __ATOMIC_ACQUIRE)
#define publish(link, value) __atomic_store_n(link, value, __ATOMIC_RELEASE)
#define publish_add(word, amount) __atomic_fetch_add(word, amount, __ATOMIC_ACQ_REL)

/* On failure, *expected is what was there. */
#define compare_and_swap(word, expected, value)                                                    \
    __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)

/* Publishes value unless another got there first. Yields whichever is there now. */
#define publish_once(link, value)                                                                  \
    ({                                                                                             \
        __typeof__(*(link)) theirs_ = 0, ours_ = (value);                                          \
        compare_and_swap(link, &theirs_, ours_) ? ours_ : theirs_;                                 \
    })

#endif
