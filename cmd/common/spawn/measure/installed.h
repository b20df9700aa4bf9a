/*
 * Where the tools' private libraries are installed. make writes installed.c, which defines these.
 */
#ifndef COMMON_SPAWN_MEASURE_INSTALLED_H
#define COMMON_SPAWN_MEASURE_INSTALLED_H

extern const char installed_libraries[];

/* The same directory, relative to that of the commands. */
extern const char installed_libraries_from_commands[];

#endif
