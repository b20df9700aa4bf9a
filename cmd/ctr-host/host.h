/* The parts of the machine that ctr-host reads. Each adds what it can, and nothing for the rest. */
#ifndef CTR_HOST_HOST_H
#define CTR_HOST_HOST_H

#include "common/relay/relay.h"

/* A name, with at most one label. */
struct host_family {
    enum ctr_kind kind;
    const char *name, *key, *help;
};

/* One round's series, for every user or for our own alone. */
struct host_view {
    struct ctr_snapshot reading;
    struct relay *relay; /* NULL until there is something to publish */
    bool is_public;
};

/* label is the value of the family's key, if it has one. */
void host_add(struct host_view *view, const struct host_family *family, const char *label,
              ctr_value number);

/*
 * The same for a gauge that is a value: one that is never added up over its labels, nor taken for 0
 * where it is absent.
 */
void host_add_value(struct host_view *view, const struct host_family *family, const char *label,
                    ctr_value billionths);

/* The same for a counter whose source says only how much it has risen. */
void host_add_increase(struct host_view *view, const struct host_family *family, const char *label,
                       ctr_value increase);

/* CPUs, memory, disks and the network. */
void read_kernel(struct host_view *view);

void read_processes(struct host_view *view);

/*
 * Asking a file system for its size may hang, so threads do it while the rest is read. The first
 * starts them, and returns whether /proc hides users' processes from each other.
 */
bool ask_filesystems(void);
void read_filesystems(struct host_view *public, struct host_view *private);

#endif
