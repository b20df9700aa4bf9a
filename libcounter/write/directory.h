/* Lists a directory with no malloc, and so safely in a signal handler. May set errno. */
#ifndef CTR_WRITE_DIRECTORY_H
#define CTR_WRITE_DIRECTORY_H

#include <stdbool.h>

/* Gets the directory's descriptor and the name of a file in it. Returns whether to go on. */
typedef bool ctr_file_visitor(void *context, int directory, const char *name);

/* Visits each entry that may be a regular file. A directory that cannot be read has none. */
void ctr_list_directory(const char *path, ctr_file_visitor *visit, void *context);

#endif
