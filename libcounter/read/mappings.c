/* Parses /proc/PID/maps. */
#include "read/mappings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The fields of a line, before its path. */
enum { ADDRESSES, PERMISSIONS, OFFSET, DEVICE, INODE, MAPPING_FIELDS };

bool ctr_cut_removed(char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path), size = strlen(mark);

    if (length < size || strcmp(path + length - size, mark) != 0)
        return false;
    path[length - size] = '\0';
    return true;
}

/* False unless the line is of a file that is shared and writable. */
static bool parse_mapping(char *line, struct ctr_mapping *mapping)
{
    char *fields[MAPPING_FIELDS], *dash;

    for (size_t i = 0; i < MAPPING_FIELDS; i++)
        fields[i] = strsep(&line, " ");
    if (!line || !strchr(fields[PERMISSIONS], 's') || !strchr(fields[PERMISSIONS], 'w'))
        return false;
    line[strcspn(line, "\n")] = '\0';
    mapping->start = strtoull(fields[ADDRESSES], &dash, 16);
    mapping->end = strtoull(dash + 1, NULL, 16);
    mapping->inode = strtoull(fields[INODE], NULL, 10);
    mapping->removed = ctr_cut_removed(line);
    mapping->path = line + strspn(line, " ");
    return mapping->path[0] == '/';
}

int ctr_walk_mappings(pid_t pid, ctr_mapping_visitor *visit, void *context)
{
    char path[32], *line = NULL;
    size_t size = 0;
    int result = -ENODATA;

    snprintf(path, sizeof path, "/proc/%d/maps", pid);
    FILE *maps = fopen(path, "re");

    if (!maps)
        return errno == ENOENT ? -ESRCH : -errno;
    while (result <= 0 && getline(&line, &size, maps) > 0) {
        struct ctr_mapping mapping;

        result = parse_mapping(line, &mapping) && visit(context, &mapping);
    }
    free(line);
    fclose(maps);
    return result;
}
