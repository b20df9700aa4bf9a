/* Compresses what is written to a stream, where countd was built with zlib. */
#ifndef COUNTD_HTTP_GZIP_H
#define COUNTD_HTTP_GZIP_H

#include <stdbool.h>
#include <stdio.h>

extern const bool have_gzip;

/* A stream that writes gzip to fd, and closes that in the end. NULL if there is no zlib. */
FILE *gzip_open(int fd);

#endif
