/* What a command's options and a route's parameters take alike. The target is a struct request. */
#ifndef COMMON_REQUEST_TAKERS_H
#define COMMON_REQUEST_TAKERS_H

#include "common/base/options.h"

option_taker take_program, take_label, take_selector, take_exclude, take_kinds;

#endif
