/* Users' names. */
#ifndef COMMON_BASE_USERS_H
#define COMMON_BASE_USERS_H

#include <stdint.h>

/* The name, or else the number; "" if the uid is not known. It lasts as long as the process. */
const char *user_name(int64_t uid);

#endif
