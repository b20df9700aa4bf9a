/* ctr-get without --history: one number for each item, or for each item in each group of --by. */
#ifndef CTR_GET_NUMBERS_H
#define CTR_GET_NUMBERS_H

#include "ctr-get/get.h"

/*
 * All or nothing, so that a script never takes one item's number for another's. Returns the exit
 * status.
 */
int print_numbers(struct get_options *options);

#endif
