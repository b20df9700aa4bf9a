/* The former name, until http/listen.c has moved to the new one. */
#include "collect/squatter.h"
#define displace_stranger evict_squatter
