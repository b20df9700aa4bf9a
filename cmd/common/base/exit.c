/* The exit status of a fatal error. */
#include "common/base/exit.h"

int trouble_status = EXIT_TROUBLE;
