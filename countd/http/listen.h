/* Makes the listening sockets. Each call returns a descriptor, or a negative errno. */
#ifndef COUNTD_HTTP_LISTEN_H
#define COUNTD_HTTP_LISTEN_H

#include "snapshot/error.h"

/* Root's is open to all, and anyone else's to its owner. The error names the path. */
int listen_local(const char *path, struct ctr_error *error);

/* address is HOST:PORT. bound gets what was really bound, for the caller to free. */
int listen_tcp(const char *address, char **bound, struct ctr_error *error);

#endif
