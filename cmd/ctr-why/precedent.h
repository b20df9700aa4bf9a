/* Searches all of a statistic's history for what it did in the range. */
#ifndef CTR_WHY_PRECEDENT_H
#define CTR_WHY_PRECEDENT_H

#include "ctr-why/course.h"

#include <stdbool.h>

/* What has happened only once before may well have been an incident then, too. */
#define FEWEST_PRECEDENTS 2

/* The earlier occasions on which a statistic did the same. */
struct precedents {
    size_t count;
    double age;    /* of the latest, in seconds before the range */
    double period; /* in seconds, if they and the range keep to one; else 0 */
};

/* Whether the range's peak or its mean is clearly above that of all earlier occasions but one. */
bool is_unprecedented(const struct course *course);

/* The earlier rises that were like the range's, each measured from the level just before it. */
struct precedents find_like_rises(const struct course *course);

/* The occasions before some time on which it was as high as a level. */
struct precedents find_as_high(const struct course *course, double level, double until);

#endif
